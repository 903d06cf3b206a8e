import { Command } from "effect/cli"
import { changeFlags } from "../shared/flags.ts"
import { itemName } from "../shared/itemFlags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  name: itemName,
  ...changeFlags
}

export type MigrationFlags = Command.Command.Config.Infer<typeof config>

export const addMigration = Command.make(
  "add-migration",
  config,
  reportOnDemand(() => import("./addMigration.ts"))
).pipe(
  Command.withShortDescription("Add a change to the database"),
  Command.withDescription(
    "Add an empty migration for you to fill in. The server runs it once, when it next starts."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp add-migration add_priority",
      description: "The file gets the next number, as in src/migrations/0002-add-priority.ts"
    }
  ])
)
