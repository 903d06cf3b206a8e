import { Command } from "effect/cli"
import { ITEM_KIND_NAMES } from "../../project/source/itemKinds.ts"
import { changeFlags, optionalWord, toggle } from "../shared/flags.ts"
import { itemName } from "../shared/itemFlags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  kind: optionalWord("kind", ITEM_KIND_NAMES.join(", ")),
  name: itemName,
  force: toggle("force", "Remove it although it was edited, or other code imports it"),
  ...changeFlags
}

export type RemoveFlags = Command.Command.Config.Infer<typeof config>

export const remove = Command.make(
  "remove",
  config,
  reportOnDemand(() => import("./removeItem.ts"))
).pipe(
  Command.withShortDescription(
    `Remove a ${ITEM_KIND_NAMES.slice(0, -1).join(", ")} or ${ITEM_KIND_NAMES.at(-1)}`
  ),
  Command.withDescription(
    "Delete an item's file and its test, and take its export out of the index."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp remove tool get_weather",
      description: "Refused if you edited its files, unless --force"
    }
  ])
)
