/** A table that exists, from what its database says of it. */
import { Effect, type JsonSchema } from "effect"
import { isSecretName } from "../../kit/internal/secrets.ts"
import { UserError } from "../../UserError.ts"
import { freeName, isInputName, spell } from "../items/names.ts"
import { type Column, MAX_FIELD, type TableModel, type TableNames } from "./model.ts"

export interface FoundColumn {
  readonly name: string
  /** PostgreSQL's own name for the type, or for an array that of its items. */
  readonly type: string
  readonly isArray?: boolean | undefined
  /** The values of an enum. */
  readonly labels?: ReadonlyArray<string> | undefined
  /** The most characters of a text, or digits of a numeric. */
  readonly size?: number | undefined
  readonly comment?: string | undefined
  readonly isNullable: boolean
  /** Its place in the primary key, from 1. */
  readonly keyPosition?: number | undefined
  readonly hasDefault: boolean
  /** Only the database may write it. */
  readonly isGenerated: boolean
  /** It holds integers that a JavaScript number cannot. */
  readonly isWide?: boolean | undefined
}

export interface FoundTable {
  readonly name: string
  readonly columns: ReadonlyArray<FoundColumn>
}

const isKey = ({ keyPosition }: FoundColumn): boolean => keyPosition !== undefined

type Storage = Pick<Column, "isOpaque" | "schema" | "sqlType" | "type">

const stored = (type: Column["type"], sqlType: string, schema: JsonSchema.JsonSchema): Storage => ({
  type,
  sqlType,
  schema
})

const ANY_JSON = ["string", "number", "boolean", "object", "array"].map((type) => ({ type }))
/** A double holds this many decimal digits exactly. */
const EXACT_DIGITS = 15

const itemStorage = ({ isWide, labels, size, type }: FoundColumn): Storage => {
  const text = (schema: JsonSchema.JsonSchema, sqlType = "TEXT") =>
    stored("text", sqlType, { type: "string", ...schema })
  if (labels?.length) return text({ enum: labels })
  if (isWide) return text({ pattern: "^-?[0-9]+$" }, "BIGINT")
  if (/^int[248]$/.test(type)) return stored("number", "BIGINT", { type: "integer" })
  if (/^float[48]$/.test(type) || (type === "numeric" && size && size <= EXACT_DIGITS))
    return stored("number", "DOUBLE PRECISION", { type: "number" })
  if (type === "bool") return stored("boolean", "BOOLEAN", { type: "boolean" })
  if (/^jsonb?$/.test(type)) return stored("json", "TEXT", { anyOf: ANY_JSON })
  if (/^timestamp(tz)?$/.test(type))
    return stored("timestamp", "TIMESTAMPTZ", { type: "string", format: "date-time" })
  if (type === "date" || type === "uuid") return text({ format: type })
  if (/^(text|varchar|bpchar|citext)$/.test(type)) return text(size ? { maxLength: size } : {})
  return { ...text({ description: `A value of the SQL type ${type}, as text` }), isOpaque: true }
}

const storageOf = (found: FoundColumn): Storage => {
  const item = itemStorage(found)
  if (found.isArray) {
    // An array is read as JSON, in which a long numeric would be rounded and a time may lack its offset.
    if (found.type === "numeric" && item.isOpaque)
      return itemStorage({ ...found, type: "numeric[]" })
    const isNumber = item.type === "number"
    const items =
      item.type === "text" || item.type === "timestamp" ? { type: "string" } : item.schema
    const sqlType = isNumber ? "DOUBLE PRECISION" : item.type === "boolean" ? "BOOLEAN" : "TEXT"
    return stored("array", `${sqlType}[]`, { type: "array", items })
  }
  // As a timestamp, a key would lose its microseconds and no longer find its row.
  return isKey(found) && item.type === "timestamp"
    ? { ...stored("text", "TEXT", { type: "string" }), isOpaque: true }
    : item
}

const fieldFor = (name: string): string =>
  /^[a-z_]\w*$/i.test(name) && isInputName(name) && name.length <= MAX_FIELD
    ? name
    : spell(name)
        .snake.replace(/^(?=\d|$|constructor$)/, "column_")
        .slice(0, MAX_FIELD)

const sourceOf = (found: FoundColumn, { type }: Storage, isOnlyKey: boolean): Column["source"] => {
  if (found.isGenerated || (isOnlyKey && found.hasDefault)) return "database"
  if (isOnlyKey && found.type === "uuid") return "newId"
  const { camel } = spell(found.name)
  if (type === "timestamp" && (camel === "createdAt" || camel === "updatedAt")) return camel
  return found.hasDefault || (found.isNullable && !isKey(found)) ? "either" : "caller"
}

const whyLeftOut = ({ keyPosition, name, type }: FoundColumn): string | undefined => {
  if (keyPosition !== undefined) return undefined
  if (type === "bytea") return "it holds bytes"
  const canHoldSecret = !/^(bool|int[248]|timestamp(tz)?|date)$/.test(type)
  return canHoldSecret && isSecretName(spell(name).snake) ? "it may hold a secret" : undefined
}

const TENANT_COLUMN = /^(tenant|org|organi[sz]ation)(_?id)?$/i

export const tableFromDatabase = Effect.fnUntraced(function* (
  names: TableNames,
  table: FoundTable,
  { isOwned, isReadOnly }: { readonly isOwned: boolean; readonly isReadOnly: boolean }
): Effect.fn.Return<TableModel, UserError> {
  const owner = table.columns.find(({ name }) => isOwned && /^owner(_?id)?$/i.test(name))
  if (isOwned && !/^(text|varchar|citext|uuid)$/.test(owner?.type ?? "")) {
    return yield* new UserError({
      message: `--owned needs a text column named owner or owner_id, and ${table.name} has none.`,
      fix: "Leave --owned out, and then give the repository a `within` that names your column."
    })
  }
  const hasKey = table.columns.some((it) => isKey(it) && it !== owner)
  // A view has no primary key. Writing by an id that may repeat would change several rows.
  const all = table.columns
    .filter((it) => it !== owner)
    .map((it) => (!hasKey && isReadOnly && /^id$/i.test(it.name) ? { ...it, keyPosition: 1 } : it))
    .toSorted((a, b) => (a.keyPosition ?? Number.MAX_VALUE) - (b.keyPosition ?? Number.MAX_VALUE))
  const keys = all.filter(isKey)
  if (keys.length === 0) {
    return yield* new UserError({
      message: `${table.name} has no primary key, so its rows cannot be told apart or paged.`,
      fix: "Add one. With --read-only, a column named id that never repeats will do."
    })
  }

  const fields: Array<string> = []
  const columns = all
    .filter((found) => whyLeftOut(found) === undefined)
    .map((found): Column => {
      const storage = storageOf(found)
      const field = freeName(fieldFor(found.name), "_", fields)
      fields.push(field)
      return {
        field,
        name: found.name,
        ...storage,
        schema: { ...storage.schema, ...(found.comment && { description: found.comment }) },
        isNullable: (found.isNullable && !isKey(found)) || storage.type === "json",
        isKey: isKey(found),
        source: sourceOf(found, storage, isKey(found) && keys.length === 1)
      }
    })
  const notes = all.flatMap((found) => {
    const reason = whyLeftOut(found)
    if (reason === undefined) return []
    const isNeeded = !isReadOnly && !found.isNullable && !found.hasDefault
    const effect = isNeeded
      ? ` It is required, so ${names.tools.create} refuses until you add it.`
      : ""
    return `The column ${found.name} was left out, because ${reason}.${effect}`
  })
  const tenant = owner && table.columns.find(({ name }) => TENANT_COLUMN.test(name))
  return {
    names,
    name: table.name,
    columns,
    owner: owner?.name,
    tenant: tenant?.name,
    isExisting: true,
    notes
  }
})
