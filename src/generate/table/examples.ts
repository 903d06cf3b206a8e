/** Values for a table's generated tests. */
import type { Schema } from "effect"
import { list } from "../../kit/internal/json.ts"
import { printSchemas } from "../../schema/print.ts"
import { type Column, isGiven, type TableModel } from "./model.ts"

const printed = ({ schema }: Column) => printSchemas([{ schema }]).schemas[0]!

/** A value that the database gives back unchanged. */
export const sampleOf = (column: Column): Schema.Json => {
  if (column.type === "timestamp") return "2025-01-31T09:30:00.000Z"
  // A number is valid text for most types that are passed through, and fits any numeric.
  if (column.isOpaque) return "1"
  return printed(column).accepts(1) ? 1 : (printed(column).sample("all") ?? null)
}

const entriesOf = (columns: ReadonlyArray<Column>): Schema.JsonObject =>
  Object.fromEntries(columns.map((column) => [column.field, sampleOf(column)]))

/** What a caller gives. A table that exists may have rules that we cannot see, so there it is little. */
export const exampleInput = ({ columns, isExisting }: TableModel): Schema.JsonObject =>
  entriesOf(columns.filter((it) => (isExisting ? it.source === "caller" : isGiven(it))))

/** All that a row needs, for a repository that cannot create one. */
export const exampleRow = ({ columns }: TableModel): Schema.JsonObject =>
  entriesOf(columns.filter(({ source }) => source !== "either" && source !== "database"))

/** A change to one field, if any has a second value at hand. */
export const exampleChange = ({ columns }: TableModel): Schema.JsonObject => {
  const changes = columns
    .filter((column) => isGiven(column) && !column.isKey && !column.isOpaque)
    .flatMap((column): ReadonlyArray<Schema.JsonObject> => {
      const others = [...list(column.schema["enum"]), "changed", true, false, 2, "2025-02-01"]
      const value = others.find((it) => it !== sampleOf(column) && printed(column).accepts(it))
      return value === undefined ? [] : [{ [column.field]: value as Schema.Json }]
    })
  return changes[0] ?? {}
}
