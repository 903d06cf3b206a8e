/** Works out the files of a table, with the database feature if the project lacks it. */
import { Effect, type JsonSchema, RegExp as Regex } from "effect"
import { textIn } from "../disk.ts"
import type { FeatureProposal } from "../generate/feature.ts"
import { database } from "../generate/features/database.ts"
import { type Item, planItems, requireUnused } from "../generate/items/Item.ts"
import { migrationItem } from "../generate/items/migration.ts"
import { spell } from "../generate/items/names.ts"
import { tableFromDatabase } from "../generate/table/fromDatabase.ts"
import { tableFromSpecs } from "../generate/table/fromSpecs.ts"
import { tableItems, type TableOptions } from "../generate/table/items.ts"
import { isGiven, parseTableName, type TableModel } from "../generate/table/model.ts"
import { createIndexes, createTable } from "../generate/table/statements.ts"
import type { Project } from "../project/Project.ts"
import { type ExistingItem, nameKey, readItems } from "../project/source/items.ts"
import { withoutComments } from "../project/source/sourceText.ts"
import { UserError } from "../UserError.ts"
import { proposeFeatures } from "./addFeatures.ts"

export interface TableRequest extends Omit<TableOptions, "hasStandIn"> {
  readonly name: string
  /** `undefined` for a table that exists. */
  readonly columns: JsonSchema.JsonSchema | undefined
  readonly unique: ReadonlyArray<string>
  readonly isOwned: boolean
}

export interface TableProposal extends FeatureProposal {
  readonly model: TableModel
  readonly items: ReadonlyArray<Item>
  readonly notes: ReadonlyArray<string>
}

/** The migration that creates a table, unless a later one drops it. */
const creatorOf = (root: string, migrations: ReadonlyArray<ExistingItem>, table: string) => {
  const verb = String.raw`(CREATE|DROP)\s+(?:\w+\s+)?(?:TABLE|VIEW)(?:\s+IF(?:\s+NOT)?\s+EXISTS)?|RENAME\s+TO`
  const statement = new RegExp(
    String.raw`(?:${verb})\s+(?:"?\w+"?\.)?"?${Regex.escape(table)}(?![\w-])`,
    "gi"
  )
  const last = migrations
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((migration) => {
      const source = withoutComments(textIn(root, migration.file) ?? "")
      return [...source.matchAll(statement)].map(([, kind = ""]) => ({ migration, kind }))
    })
    .at(-1)
  return last && !/DROP/i.test(last.kind) ? last.migration : undefined
}

const uniqueColumns = ({ columns }: TableModel, names: ReadonlyArray<string>) =>
  Effect.forEach(new Set(names.flatMap((list) => list.split(",")).map(nameKey)), (name) => {
    const given = columns.filter(isGiven)
    const column = given.find(({ field }) => nameKey(field) === name)
    const fix = `Choose from: ${given.map(({ field }) => field).join(", ")}`
    return column
      ? Effect.succeed(column)
      : Effect.fail(new UserError({ message: `--unique names no column: "${name}".`, fix }))
  })

const modelFor = Effect.fnUntraced(function* (project: Project, request: TableRequest) {
  const names = yield* parseTableName(request.name)
  if (request.columns) return yield* tableFromSpecs(names, request.columns, request.isOwned)
  // Loaded on demand, with the drivers.
  const { readTable } = yield* Effect.promise(() => import("./readTable.ts"))
  const model = yield* tableFromDatabase(names, yield* readTable(project, request.name), request)
  if (request.isReadOnly || model.columns.some(isGiven)) return model
  return yield* new UserError({
    message: `${model.name} has no column that a tool could write.`,
    fix: "Add --read-only."
  })
})

export const proposeTable = Effect.fnUntraced(function* (
  project: Project,
  request: TableRequest
): Effect.fn.Return<TableProposal, UserError> {
  const features = yield* proposeFeatures(project, [database])
  const model = yield* modelFor(project, request)
  const migrations = yield* readItems(project.root, "migration")
  const creator = creatorOf(project.root, migrations, model.name)
  const items = [...tableItems(model, { ...request, hasStandIn: model.isExisting && !creator })]
  for (const item of items) yield* requireUnused(yield* readItems(project.root, item.kind), item)

  if (!model.isExisting) {
    if (creator) {
      return yield* new UserError({
        message: `The migration ${creator.name} already creates the table ${model.name}.`,
        fix: `To write code for that table, use --existing in place of --column.\nIf no database has run the migration, you can first run: create-effect-mcp remove migration ${creator.name} --force`
      })
    }
    const unique = yield* uniqueColumns(model, request.unique)
    const steps = [createTable(model, "  "), ...createIndexes(model, unique)]
    items.unshift(migrationItem(spell(`create_${model.name}`), migrations, steps))
  }
  const ownRules = `The tests store the example in test/tables/${model.names.one.kebab}.ts. Edit it if it breaks a rule of the table.`
  const notes = [...model.notes, ...(creator ? [ownRules] : [])]
  return { ...features, plan: [...features.plan, ...planItems(items)], model, items, notes }
})
