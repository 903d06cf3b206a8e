import { Command, Flag } from "effect/cli"
import { changeFlags, optionalWord, text, texts } from "../shared/flags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  name: optionalWord(
    "name",
    "The skill's name, such as refund-policy. With --from, the skill's own name is the default"
  ),
  from: text("from", "A folder with a SKILL.md, to serve in place of a new skill").pipe(
    Flag.withMetavar("DIR")
  ),
  description: text("description", "What the skill does and when to use it, for the model"),
  scope: texts("scope", "An OAuth scope that a reader over HTTP needs; repeatable"),
  ...changeFlags
}

export type SkillFlags = Command.Command.Config.Infer<typeof config>

export const addSkill = Command.make(
  "add-skill",
  config,
  reportOnDemand(() => import("./addSkill.ts"))
).pipe(
  Command.withShortDescription("Add an Agent Skill, with its test"),
  Command.withDescription("Add an Agent Skill and its test, then prove that the server serves it."),
  Command.withExamples([
    {
      command: 'create-effect-mcp add-skill refund-policy --description "How to refund an order"',
      description: "Then write the instructions in skills/refund-policy/SKILL.md"
    },
    {
      command: "create-effect-mcp add-skill --from ../my-skills/pdf-forms",
      description: "Copy a skill that exists into the project"
    }
  ])
)
