import { Command } from "effect/cli"
import { changeFlags, optionalWord, text, texts } from "../shared/flags.ts"
import { SPEC_HELP, specs } from "../shared/itemFlags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  name: optionalWord("name", "The event's name, such as order.placed"),
  description: text("description", "When the event happens, for the model"),
  param: specs("param", "A parameter that a client gives when it subscribes"),
  payload: specs("payload", "A field of the data that a subscriber receives"),
  scope: texts("scope", "An OAuth scope that a subscriber over HTTP needs"),
  ...changeFlags
}

export type EventFlags = Command.Command.Config.Infer<typeof config>

export const addEvent = Command.make(
  "add-event",
  config,
  reportOnDemand(() => import("./addEvent.ts"))
).pipe(
  Command.withShortDescription("Add an event, with its filter and test"),
  Command.withDescription(
    `Add an event and its test, then prove that the server serves it.\nA parameter with the name of a payload field filters by it.\n\n${SPEC_HELP}`
  ),
  Command.withExamples([
    {
      command: `create-effect-mcp add-event order.placed --param "shop? Only this shop" --payload shop --payload "total:number"`,
      description: "Subscribers choose one shop, or hear of all"
    }
  ])
)
