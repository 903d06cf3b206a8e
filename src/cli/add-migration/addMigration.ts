import { Effect } from "effect"
import { database } from "../../generate/features/database.ts"
import { migrationItem } from "../../generate/items/migration.ts"
import { parseName } from "../../generate/items/names.ts"
import { readItems } from "../../project/source/items.ts"
import { addItem } from "../shared/addItem.ts"
import { withAnswers } from "../shared/itemQuestions.ts"
import type { MigrationFlags } from "./command.ts"

export const run = Effect.fnUntraced(function* (given: MigrationFlags) {
  const flags = yield* withAnswers("migration", given)
  const name = yield* parseName("migration", flags.name)
  return yield* addItem(flags, ({ root }) =>
    Effect.map(readItems(root, "migration"), (existing) => ({
      ...migrationItem(name, existing),
      features: [database]
    }))
  )
})
