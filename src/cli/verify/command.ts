import { Option } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { json, optional, text, toggle } from "../shared/flags.ts"
import { reportOnDemand } from "../shared/report.ts"
import { serverFlags, timeoutFlag } from "../shared/serverFlags.ts"

/** Also as the report prints it, 12,500, and as people say it, 20k. */
const parseCount = (typed: string): Option.Option<number> => {
  const [, digits, k] = /^\s*(\d+|\d{1,3}(?:[,_]\d{3})+)(k?)\s*$/i.exec(typed) ?? []
  return Option.map(
    Option.fromUndefinedOr(digits),
    (it) => Number(it.replace(/\D/g, "")) * (k ? 1000 : 1)
  )
}

const maxTokens = Flag.String("max-tokens").pipe(
  Flag.withMetavar("count"),
  Flag.filterMap(parseCount, () => "a whole number of tokens, such as 20000"),
  Flag.withDescription("Fail if the tool list has more tokens than this, by estimate"),
  optional
)

export const verify = Command.make(
  "verify",
  {
    words: Argument.String("dir").pipe(
      Argument.withDescription("The project (default: the one you are in)"),
      // More than one is a server's command without its `--`, which gets its own message.
      Argument.variadic()
    ),
    ...serverFlags,
    timeout: timeoutFlag("10, or 120 for npx and the like"),
    strict: toggle("strict", "Fail on warnings too"),
    maxTokens,
    snapshot: text(
      "snapshot",
      "Record what the server offers in this file, or compare with it and fail on a breaking change"
    ),
    update: toggle("update", "Accept the changes to the snapshot"),
    junit: text("junit", "Write a JUnit report to this file"),
    json
  },
  reportOnDemand(() => import("./verifyServer.ts"))
).pipe(
  Command.withShortDescription("Check the project, or any MCP server, as clients see it"),
  Command.withDescription(
    "Type-check and build the project, then start it and check what a client would see. It calls no tool.\nTo check another server, give its command after --, or its address with --url."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp verify --strict --snapshot mcp-snapshot.json",
      description: "In CI: fail on warnings and on breaking changes"
    },
    { command: "create-effect-mcp verify -- python server.py", description: "Any stdio server" },
    {
      command: "create-effect-mcp verify --url http://127.0.0.1:3000/mcp",
      description: "Any HTTP server"
    }
  ])
)
