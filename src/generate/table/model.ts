/** What is known of a table, whether SPECs describe it or a database does. */
import { Effect, type JsonSchema, type Schema } from "effect"
import pluralize from "pluralize"
import type { ColumnType } from "../../kit/database/Table.ts"
import { TAKEN_NAMES } from "../../schema/source.ts"
import type { UserError } from "../../UserError.ts"
import { freeName, parseName, spell, type Spellings } from "../items/names.ts"

export interface Column {
  /** What tools and code call it. */
  readonly field: string
  /** What the database calls it. */
  readonly name: string
  readonly type: ColumnType
  /** A type that both engines have. */
  readonly sqlType: string
  /** Without null and without a default. */
  readonly schema: JsonSchema.JsonSchema
  readonly isNullable: boolean
  readonly isKey: boolean
  /** Where a new row gets the value. `"either"` is the caller, or else the database's default. */
  readonly source: "caller" | "either" | "database" | "newId" | "createdAt" | "updatedAt"
  /** What the tool fills in when the caller gives none. */
  readonly default?: Schema.Json | undefined
  /** Of a type that is only passed through as text, so it is neither searched nor compared. */
  readonly isOpaque?: boolean | undefined
}

export interface TableNames {
  readonly one: Spellings
  readonly many: Spellings
  /** The schema of a row. The other schemas are named after it. */
  readonly row: string
  readonly service: Spellings
  readonly tools: Readonly<Record<"create" | "get" | "update" | "delete" | "list", string>>
}

export interface TableModel {
  readonly names: TableNames
  /** In the database. */
  readonly name: string
  readonly columns: ReadonlyArray<Column>
  /** The column that confines rows to their callers. It is none of `columns`, so no tool shows it. */
  readonly owner: string | undefined
  /** In a table that exists, the column that tells apart owners who have the same id. */
  readonly tenant?: string | undefined
  readonly isExisting: boolean
  readonly notes: ReadonlyArray<string>
}

/** Leaves room for a filter's suffix within the 64 characters that clients allow. */
export const MAX_FIELD = 56

/** What the files of a table import. */
const TAKEN = [
  ...TAKEN_NAMES,
  ..."Caller Context Database Layer McpHarness McpResource Migration Option Repository".split(" "),
  ..."Number ResourceNotFound String Struct Table".split(" ")
]

/** The same for the singular and the plural, in any spelling. */
export const tableNames = (typed: string): TableNames => {
  const words = spell(typed).snake.replaceAll("_", " ")
  const [one, many] = [spell(pluralize.singular(words)), spell(pluralize.plural(words))]
  const row = freeName(one.pascal, "Row", TAKEN)
  return {
    one,
    many,
    row,
    service: spell(freeName(many.pascal, "Repository", [...TAKEN, row])),
    tools: {
      create: `create_${one.snake}`,
      get: `get_${one.snake}`,
      update: `update_${one.snake}`,
      delete: `delete_${one.snake}`,
      list: `list_${many.snake}`
    }
  }
}

export const parseTableName = Effect.fnUntraced(function* (
  typed: string
): Effect.fn.Return<TableNames, UserError> {
  yield* parseName("table", typed)
  const names = tableNames(typed)
  for (const { snake } of [names.one, names.service]) yield* parseName("table", snake)
  for (const tool of Object.values(names.tools)) yield* parseName("tool", tool)
  return names
})

/** What the tests of the table in this file share. */
export const examplePath = (source: string): string => source.replace(/^src\//, "test/")

/** "ticket" or "order line", for descriptions. */
export const inWords = ({ snake }: Spellings): string => snake.replaceAll("_", " ")

export const keyOf = ({ columns }: TableModel): ReadonlyArray<Column> =>
  columns.filter(({ isKey }) => isKey)

/** Whether a caller may give the value when creating a row. */
export const isGiven = ({ source }: Column): boolean => source === "caller" || source === "either"
