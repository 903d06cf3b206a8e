/** Values as JSON has them, to and from what each engine binds and returns. */
import { Predicate } from "effect"
import { ToolRefusal } from "../ToolFailure.ts"
import type { ColumnType } from "./Table.ts"

/** Effect's own quoting takes a dot in a name for a separator. */
export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`

/** What to select for a quoted column, so that `fromStored` can read it. */
export const selection = (column: string, type: ColumnType, isPostgres: boolean): string => {
  if (type === "array" && isPostgres) return `CAST(to_json(${column}) AS TEXT)`
  return type === "text" || type === "json" ? `CAST(${column} AS TEXT)` : column
}

export const fromStored = (value: unknown, type: ColumnType): unknown => {
  if (value === null || type === "text") return value
  if (type === "number") return Number(value)
  if (type === "boolean") return /^(1|t|true)$/i.test(String(value))
  if (type === "timestamp") return value instanceof Date ? value.toJSON() : value
  return JSON.parse(String(value))
}

/** Refuses, on both engines, what only one of them would store or could not give back. */
export const flawOf = (
  field: string,
  value: unknown,
  type: ColumnType
): ToolRefusal | undefined => {
  if (!Predicate.isString(value)) return undefined
  if (type === "text" && value.includes("\0"))
    return ToolRefusal.refuse(`${field} holds a NUL character.`, { hint: "Remove it." })
  if (type !== "timestamp" || /^(?!0000)\d{4}-/.test(new Date(value).toJSON())) return undefined
  return ToolRefusal.refuse(`${field} is not a time that can be stored.`, {
    hint: "Give one in the years 1 to 9999 that is not a leap second."
  })
}

/** PostgreSQL gets text, which it reads as the type of the column, so every index applies. */
export const toStored = (value: unknown, type: ColumnType, isPostgres: boolean): unknown => {
  if (value === null) return null
  if (type === "timestamp") return new Date(String(value)).toJSON()
  if (type === "array" && isPostgres && Array.isArray(value))
    return value.map((item) => (item === null ? null : String(item)))
  if (type === "json" || type === "array") return JSON.stringify(value)
  if (isPostgres) return String(value)
  return type === "boolean" ? Number(value) : value
}

export const likePattern = (word: string): string => `%${word.replace(/[\\%_]/g, "\\$&")}%`

/** SQLite's LIKE knows the letter case of ASCII only, so each letter is spelled out for GLOB. */
export const globPattern = (word: string): string => {
  const choices = Array.from(word, (character) => {
    const cases = new Set([character, character.toLowerCase(), character.toUpperCase()])
    const single = [...cases].filter((each) => [...each].length === 1)
    return single.length > 1 || "*?[".includes(character) ? `[${single.join("")}]` : character
  })
  return `*${choices.join("")}*`
}
