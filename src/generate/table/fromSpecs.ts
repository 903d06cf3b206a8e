/** A new table, from the SPECs of `--column`. */
import { Effect, type JsonSchema, type Schema } from "effect"
import { list, record } from "../../kit/internal/json.ts"
import { UserError } from "../../UserError.ts"
import { type Column, MAX_FIELD, type TableModel, type TableNames } from "./model.ts"

const stamp = (field: "createdAt" | "updatedAt", name: string): Column => ({
  field,
  name,
  type: "timestamp",
  sqlType: "TIMESTAMPTZ",
  schema: { type: "string", format: "date-time" },
  isNullable: false,
  isKey: false,
  source: field
})

const ID: Column = {
  field: "id",
  name: "id",
  type: "text",
  sqlType: "TEXT",
  schema: { type: "string" },
  isNullable: false,
  isKey: true,
  source: "newId"
}

const STAMPS = [stamp("createdAt", "created_at"), stamp("updatedAt", "updated_at")]
const OWNER = "owner"

/** Every PostgreSQL table has these, and no quotes help. */
const SYSTEM_COLUMN = /^(tableoid|xmin|cmin|xmax|cmax|ctid)$/

const storageOf = ({ format, type }: JsonSchema.JsonSchema): Pick<Column, "sqlType" | "type"> => {
  if (type === "integer") return { type: "number", sqlType: "BIGINT" }
  if (type === "number") return { type: "number", sqlType: "DOUBLE PRECISION" }
  if (type === "boolean") return { type: "boolean", sqlType: "BOOLEAN" }
  if (type !== "string") return { type: "json", sqlType: "TEXT" }
  if (format === "date-time") return { type: "timestamp", sqlType: "TIMESTAMPTZ" }
  return { type: "text", sqlType: format === "date" ? "DATE" : "TEXT" }
}

const refuse = (message: string, fix: string) => Effect.fail(new UserError({ message, fix }))

export const tableFromSpecs = Effect.fnUntraced(function* (
  names: TableNames,
  specs: JsonSchema.JsonSchema,
  isOwned: boolean
): Effect.fn.Return<TableModel, UserError> {
  const name = names.many.snake
  if (/^(sqlite|pg|mcp)_/.test(name))
    return yield* refuse(`The table name ${name} has a reserved prefix.`, "Choose another name.")

  const own = Object.entries(record(specs["properties"])).map(([field, property]): Column => {
    const { default: value, ...schema } = record(property)
    const isOptional = value === undefined && !list(specs["required"]).includes(field)
    return {
      field,
      name: SYSTEM_COLUMN.test(field) ? `${field}_` : field,
      ...storageOf(schema),
      schema,
      // Null is one of the values of the type json.
      isNullable: isOptional || schema["type"] === undefined,
      isKey: false,
      source: isOptional ? "either" : "caller",
      default: value as Schema.Json | undefined
    }
  })
  if (own.length === 0) {
    return yield* refuse(
      "The table needs a column.",
      'Give one, as in --column "title:string(1..200)", or read them with --existing.'
    )
  }

  const builtIn = [ID, ...STAMPS].flatMap((it) => [it.field, it.name]).concat(isOwned ? OWNER : [])
  // SQLite ignores letter case.
  const seen = new Set(builtIn.map((each) => each.toLowerCase()))
  for (const { field, name } of own) {
    if (field.length > MAX_FIELD)
      return yield* refuse(`The column ${field} has over ${MAX_FIELD} characters.`, "Shorten it.")
    if (seen.has(name.toLowerCase())) {
      return yield* refuse(
        `The table already has a column named ${field}, whatever the letter case.`,
        `Leave it out or rename it. The table gets id, createdAt${isOwned ? `, updatedAt and ${OWNER}` : " and updatedAt"} by itself.`
      )
    }
    seen.add(name.toLowerCase())
  }
  const columns = [ID, ...own, ...STAMPS]
  return { names, name, columns, owner: isOwned ? OWNER : undefined, isExisting: false, notes: [] }
})
