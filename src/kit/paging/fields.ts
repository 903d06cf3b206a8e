/** The parameter `fields`, which keeps only some paths of a JSON result. */
import { Predicate, Schema } from "effect"
import type { JsonObject } from "../internal/json.ts"
import { truncate } from "../ToolFailure.ts"

export const FieldPaths = Schema.Array(Schema.String).annotate({
  description: "Result paths to keep"
})

/** Models also write `$.items[*].name` and `items[].name`, or several paths in one string. */
const normalize = (fields: ReadonlyArray<string>): ReadonlyArray<string> =>
  fields
    .flatMap((field) => field.split(","))
    .map((path) =>
      path
        .trim()
        .replace(/\[[\d*]*\]/g, "")
        .replace(/^\$?\./, "")
    )
    .filter((path) => path !== "")

interface Wanted {
  readonly path: string
  /** What is left of it below the value at hand. */
  readonly rest: string
}

/** A key can have a dot in it, so a path is compared with the keys and never split. */
const below = (wanted: ReadonlyArray<Wanted>, key: string): ReadonlyArray<Wanted> =>
  wanted.flatMap(({ path, rest }) => {
    const step = [key, "*"].find((it) => rest === it || rest.startsWith(`${it}.`))
    return step === undefined ? [] : [{ path, rest: rest.slice(step.length + 1) }]
  })

export interface Selection {
  readonly value: JsonObject
  /** The paths that led to nothing. */
  readonly missing: ReadonlyArray<string>
  /** The paths that stood beside those that were asked for. */
  readonly others: ReadonlyArray<string>
}

const MAX_OTHERS = 40

/** Keeps the given paths. A path passes through lists, and `*` stands for any key. */
export const select = (root: JsonObject, fields: ReadonlyArray<string>): Selection => {
  const paths = normalize(fields)
  const missing = new Set(paths)
  const others = new Set<string>()
  const found = (wanted: ReadonlyArray<Wanted>) =>
    wanted.forEach(({ path }) => missing.delete(path))

  const visit = (value: unknown, wanted: ReadonlyArray<Wanted>, at: string): unknown => {
    const isEmpty = value === null || (Array.isArray(value) && value.length === 0)
    if (isEmpty || wanted.some(({ rest }) => rest === "")) {
      found(wanted)
      return value
    }
    if (Array.isArray(value)) return value.map((item) => visit(item, wanted, at))
    if (!Predicate.isObject(value)) return value
    const kept = Object.entries(value).flatMap(([key, member]) => {
      // A list at the root is under `result`, which a caller who knows the API leaves out.
      const isRootList = value === root && key === "result" && Array.isArray(member)
      const next = [...below(wanted, key), ...(isRootList ? wanted : [])]
      if (next.length > 0) return [[key, visit(member, next, `${at}${key}.`)]]
      // They lead to the API's next page.
      if (value === root && key === "_headers") return [[key, member]]
      if (others.size < MAX_OTHERS) others.add(`${at}${key}`)
      return []
    })
    return Object.fromEntries(kept)
  }

  const wanted = paths.map((path) => ({ path, rest: path }))
  const value = paths.length === 0 ? root : (visit(root, wanted, "") as JsonObject)
  return { value, missing: [...missing], others: [...others] }
}

/** So that a misspelt path does not pass for an empty answer. */
export const missingNote = ({ missing, others }: Omit<Selection, "value">, room: number): string =>
  truncate(
    `Nothing is at ${missing.join(", ")}.${others.length > 0 ? ` The result has ${others.join(", ")}.` : ""}`,
    room
  )
