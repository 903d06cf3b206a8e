import { Command } from "effect/cli"
import { changeFlags, text, texts } from "../shared/flags.ts"
import { itemName, serviceFlag, SPEC_HELP, specs } from "../shared/itemFlags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  name: itemName,
  description: text("description", "What the prompt asks for"),
  param: specs("param", "An argument"),
  service: serviceFlag,
  scope: texts("scope", "An OAuth scope that a caller over HTTP needs; repeatable"),
  ...changeFlags
}

export type PromptFlags = Command.Command.Config.Infer<typeof config>

export const addPrompt = Command.make(
  "add-prompt",
  config,
  reportOnDemand(() => import("./addPrompt.ts"))
).pipe(
  Command.withShortDescription("Add a prompt, with its test"),
  Command.withDescription(
    `Add a prompt and its test, then prove that the server serves it.\n${SPEC_HELP}`
  ),
  Command.withExamples([
    {
      command: `create-effect-mcp add-prompt summarize --param "topic What to cover" --param "words:int=200"`,
      description: "Arguments arrive as strings, and are decoded to their types"
    }
  ])
)
