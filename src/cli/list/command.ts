import { Command } from "effect/cli"
import { json } from "../shared/flags.ts"
import { reportOnDemand } from "../shared/report.ts"

export const list = Command.make(
  "list",
  { json },
  reportOnDemand(() => import("./listItems.ts"))
).pipe(
  Command.withShortDescription("Show what the project serves"),
  Command.withDescription(
    "Build the server, and show the tools, resources, prompts and events that it serves, and its services."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp list --json",
      description: "With each item's schemas and source file"
    }
  ])
)
