import { Predicate, RegExp as RegExps } from "effect"
import { members, type Node, record } from "./json.ts"

/** Claude Code cuts a description here. */
const MAX_DESCRIPTION = 4096
const MAX_LENGTH = 600
const MAX_DEFAULT_LENGTH = 60
const MAX_VISITED = 200
/** The formats that say how to write a value. Others, such as "snowflake", only name a kind of id. */
const TEXT_FORMAT = /date|time|duration|email|ur[il]|uuid|ipv[46]|hostname|regex|json|byte|base64/

/** Whether a format or a bound only says how a number is stored, which a model need not know. */
export const isStorageLimit = (value: unknown): boolean =>
  Predicate.isNumber(value)
    ? Math.abs(value) === Number.MAX_SAFE_INTEGER
    : Predicate.isString(value) && /^(u?int\d*|float|double)$/.test(value)

const range = (min: unknown, max: unknown, unit = ""): string | undefined => {
  const amount = (count: unknown) => `${count}${unit && ` ${unit}${count === 1 ? "" : "s"}`}`
  if (max === undefined) return min === undefined ? undefined : `at least ${amount(min)}`
  if (min === undefined) return `at most ${amount(max)}`
  return min === max ? amount(max) : `${min} to ${amount(max)}`
}

/** Most parameters have none, and a large server has thousands of parameters. */
const hasLimits = (node: Node): boolean => {
  for (const key in node) {
    if (
      /^(min|max|exclusiveM|format|default)/.test(key) &&
      (key === "default" || !isStorageLimit(node[key]))
    )
      return true
  }
  return false
}

/** In words, such as "1 to 50" and "default 20". */
export const limitsOf = (node: Node): ReadonlyArray<string> => {
  const { exclusiveMaximum, exclusiveMinimum, format, minLength } = node
  const [minimum, maximum] = [node["minimum"], node["maximum"]].map((bound) =>
    isStorageLimit(bound) ? undefined : bound
  )
  const fallback = JSON.stringify(node["default"]) ?? ""
  return [
    Predicate.isString(format) && TEXT_FORMAT.test(format) && format,
    Predicate.isNumber(exclusiveMinimum) && `over ${exclusiveMinimum}`,
    range(minimum, maximum),
    Predicate.isNumber(exclusiveMaximum) && `under ${exclusiveMaximum}`,
    // No model needs telling that a text must not be empty.
    range(Number(minLength) > 1 ? minLength : undefined, node["maxLength"], "character"),
    range(node["minItems"] || undefined, node["maxItems"], "item"),
    fallback !== "" && fallback.length <= MAX_DEFAULT_LENGTH && `default ${fallback}`
  ].filter(Predicate.isString)
}

/** Whether a description already gives a limit, as "Minimum: 1. Maximum: 50." gives "1 to 50". */
const gives = (description: string, limit: string): boolean => {
  if (description.split(", ").includes(limit)) return true
  const text = description.replace(/[`"'*]/g, "")
  const says = (label: string, value: string | undefined) =>
    value === undefined ||
    new RegExp(
      `\\b${label}(?: value| is| to){0,2}[:= ]+${RegExps.escape(value)}(?![.,-]?\\w)`,
      "i"
    ).test(text)
  const [, fallback] = /^default "?(.+?)"?$/.exec(limit) ?? []
  const [, least] = /^at least (\S+)/.exec(limit) ?? /^([-\d.]+) to /.exec(limit) ?? []
  const [, most] = /^(?:at most|[-\d.]+ to) (\S+)/.exec(limit) ?? []
  return (
    (fallback ?? least ?? most) !== undefined &&
    says("defaults?", fallback) &&
    says("min(?:imum)?", least) &&
    says("max(?:imum)?", most)
  )
}

/** One note for each parameter that has limits, the outer parameters first. */
function* notes(root: Node): Iterable<string> {
  const queue = Object.entries(record(root["properties"]))
  for (const [index, [path, schema]] of queue.entries()) {
    // This also ends a recursive schema.
    if (index === MAX_VISITED) return
    const alternatives = members(schema, root)
    const { description } = record(schema)
    const limits = [record(schema), ...alternatives]
      .filter(hasLimits)
      .flatMap(limitsOf)
      .filter((limit) => !(Predicate.isString(description) && gives(description, limit)))
    if (limits.length > 0) yield `${path}: ${[...new Set(limits)].join(", ")}`
    for (const { items, properties } of alternatives) {
      if (items) queue.push([`${path}[]`, items])
      if (properties === undefined) continue
      for (const [key, child] of Object.entries(record(properties)))
        queue.push([`${path}.${key}`, child])
    }
  }
}

/**
 * A tool's description, with a line for the defaults, bounds and formats of its parameters. Codex
 * removes those keywords from the schema, so its model learns of them only here, unless the
 * parameter's own description gives them.
 */
export const describeLimits = (description: string, inputSchema: Node): string => {
  const room = Math.min(MAX_LENGTH, MAX_DESCRIPTION - description.length - "\n()".length)
  let line = ""
  // The members of a union often repeat a note.
  for (const note of new Set(notes(inputSchema))) {
    const longer = line === "" ? note : `${line}; ${note}`
    if (longer.length > room) break
    line = longer
  }
  return line === "" ? description : `${description}\n(${line})`
}
