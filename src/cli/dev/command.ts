import { Effect } from "effect"
import { Command } from "effect/cli"
import { optionalWord, port, toggle } from "../shared/flags.ts"

export const dev = Command.make(
  "dev",
  {
    dir: optionalWord("dir", "The project's folder (default: the current one)"),
    http: toggle("http", "Serve the HTTP server, in place of stdio"),
    inspect: toggle("inspect", "Let a debugger attach to the server, on port 9229"),
    inspectPort: port("inspect-port", "Let a debugger attach to the server, on this port"),
    json: toggle("json", "Report on stderr as one JSON object for each line")
  },
  (flags) =>
    Effect.flatMap(
      Effect.promise(() => import("./runDev.ts")),
      ({ runDev }) => runDev(flags)
    )
).pipe(
  Command.withShortDescription("Serve the project, and reload it on each save"),
  Command.withDescription(
    "Serve the project, and swap in a new server on each save while the client stays connected."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp connect claude-code --dev",
      description: "Have a client start this command"
    },
    {
      command: "create-effect-mcp dev --http --inspect",
      description: "Serve over HTTP, and let a debugger attach"
    }
  ])
)
