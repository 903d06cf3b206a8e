import { Command, Flag } from "effect/cli"
import { changeFlags, text, texts, toggle } from "../shared/flags.ts"
import { itemName, serviceFlag, SPEC_HELP, specs } from "../shared/itemFlags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  name: itemName,
  description: text("description", "What the tool does, for the model"),
  title: text("title", "The name that people see"),
  param: specs("param", "A parameter"),
  returns: specs("returns", "A field of the result"),
  inputSchema: text("input-schema", "A JSON Schema file, JSON or YAML, in place of --param").pipe(
    Flag.withMetavar("FILE")
  ),
  outputSchema: text("output-schema", "A JSON Schema file in place of --returns").pipe(
    Flag.withMetavar("FILE")
  ),
  readOnly: toggle("read-only", "It changes nothing, so clients may skip their approval"),
  destructive: toggle("destructive", "It may delete or overwrite"),
  nonDestructive: toggle("non-destructive", "It only adds, and never deletes or overwrites"),
  closedWorld: toggle("closed-world", "It reaches only your own data, unlike a web search"),
  idempotent: toggle("idempotent", "Repeating a call has no further effect"),
  task: toggle("task", "It takes long: run it in steps, as a task that survives a restart"),
  stream: toggle("stream", "Its handler returns a Stream, and --returns describes one element"),
  service: serviceFlag,
  scope: texts("scope", "An OAuth scope that a caller over HTTP needs; repeatable"),
  toolset: texts("toolset", "A group of tools that MCP_TOOLSETS can choose; repeatable"),
  ...changeFlags
}

export type ToolFlags = Command.Command.Config.Infer<typeof config>

export const addTool = Command.make(
  "add-tool",
  config,
  reportOnDemand(() => import("./addTool.ts"))
).pipe(
  Command.withShortDescription("Add a tool, with its test"),
  Command.withDescription(
    `Add a tool and its test, then prove that the server serves it.\n${SPEC_HELP}`
  ),
  Command.withExamples([
    {
      command: `create-effect-mcp add-tool get_weather --param "city City to look up" --param "days:int=3" --read-only`,
      description: "A tool that returns its input until you write its handler"
    },
    {
      command: "create-effect-mcp add-tool save_note --input-schema note.yaml --service notes",
      description: "Take the parameters from a JSON Schema"
    }
  ])
)
