import { Command } from "effect/cli"
import { ITEM_KIND_NAMES, ITEM_KINDS } from "../../project/source/itemKinds.ts"
import { changeFlags, optionalWord } from "../shared/flags.ts"
import { reportOnDemand } from "../shared/report.ts"

export const RENAMED_KINDS = ITEM_KIND_NAMES.filter(
  (kind) => ITEM_KINDS[kind].names !== "permanent"
)

const config = {
  kind: optionalWord("kind", RENAMED_KINDS.join(", ")),
  old: optionalWord("old", "Its name now"),
  new: optionalWord("new", "Its new name"),
  ...changeFlags
}

export type RenameFlags = Command.Command.Config.Infer<typeof config>

export const rename = Command.make(
  "rename",
  config,
  reportOnDemand(() => import("./renameItem.ts"))
).pipe(
  Command.withShortDescription("Rename an item, with its file and its test"),
  Command.withDescription(
    "Rename an item, move its file and its test, and update the code that imports it. Texts that still name it are reported."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp rename tool get_weather get_forecast",
      description: "Your edits to its files are kept"
    }
  ])
)
