import { Command, Flag } from "effect/cli"
import { changeFlags, text, texts, toggle } from "../shared/flags.ts"
import { itemName, serviceFlag, SPEC_HELP, specs } from "../shared/itemFlags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  name: itemName,
  tool: text("tool", "Give this tool the view, in place of a new tool").pipe(
    Flag.withMetavar("NAME")
  ),
  react: toggle("react", "Write the view in React, in place of plain TypeScript"),
  description: text("description", "What the app shows, for the model"),
  title: text("title", "The new tool's name as people see it"),
  param: specs("param", "A parameter of the new tool"),
  returns: specs("returns", "A field of the new tool's result"),
  service: serviceFlag,
  scope: texts("scope", "An OAuth scope that a caller of the new tool needs; repeatable"),
  ...changeFlags
}

export type AppFlags = Command.Command.Config.Infer<typeof config>

export const addApp = Command.make(
  "add-app",
  config,
  reportOnDemand(() => import("./addApp.ts"))
).pipe(
  Command.withShortDescription("Add a tool whose result shows as an interactive view"),
  Command.withDescription(
    `Add an MCP App: a read-only tool, a view of its result and their tests. Then prove that the server serves them.\n${SPEC_HELP}`
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp add-app orders",
      description: "A tool with sample data, and a view that shows it as a table"
    },
    {
      command: "create-effect-mcp add-app clock --tool current_time --react",
      description: "A React view for a tool that exists"
    }
  ])
)
