import { Option, Predicate, Struct } from "effect"
import {
  acceptsNull,
  allowsType,
  allowsTypeOf,
  isClosed,
  list,
  listedValues,
  literals,
  members,
  type Node,
  parseJson,
  record,
  toRegExp,
  valueAt
} from "./internal/json.ts"
import { truncate } from "./ToolFailure.ts"

export { objectRooted } from "./ToolJsonSchema.ts"

/** Arguments that are nested more deeply than this are refused. */
export const MAX_DEPTH = 256
const MAX_SHOWN = 20
const MAX_ACCEPTED_LENGTH = 2000

/** The keys and list indexes that lead to a value in the arguments. */
export type Path = ReadonlyArray<string | number>

/** One object of a payload that holds keys its schema does not accept. */
export interface Level {
  readonly path: Path
  readonly unknown: ReadonlyArray<string>
  readonly accepted: ReadonlyArray<string>
  readonly acceptedPatterns: ReadonlyArray<string>
}

/** The members of a union share what stands beside it, which would repeat at every level. */
const distinct = <A>(items: ReadonlyArray<A>): ReadonlyArray<A> => [...new Set(items)]

/** Drops the members whose listed values rule out a key's value that another member takes. */
const meantBy = (value: Node, union: ReadonlyArray<Node>, root: Node): ReadonlyArray<Node> =>
  Object.keys(value).reduce((left, key) => {
    if (left.length < 2) return left
    const takes = left.map((node) => {
      const schema = valueAt(node, ["properties", key])
      return schema === undefined
        ? undefined
        : (listedValues(schema, root)?.includes(value[key]) ?? true)
    })
    return takes.includes(true) ? left.filter((_, index) => takes[index] !== false) : left
  }, union)

/** What `schemas`, which are alternatives, say about one object or array of the payload. */
const shapeOf = (schemas: ReadonlyArray<unknown>, value: object, root: Node) => {
  const type = Array.isArray(value) ? "array" : "object"
  const all = schemas.flatMap((s) => members(s, root)).filter((node) => allowsType(node, type))
  const nodes = meantBy(record(value), all, root)
  const entries = (keyword: string) => nodes.flatMap((n) => Object.entries(record(n[keyword])))
  const own = (from: ReadonlyArray<Node>, key: string) =>
    from.map((n) => record(n["properties"])).flatMap((p) => (Object.hasOwn(p, key) ? [p[key]] : []))
  const patterns = entries("patternProperties")
  // A pattern in another language's syntax cannot be tested here, so it refuses nothing.
  const matches = (source: string, key: string) => toRegExp(source)?.test(key) ?? true
  const declared = (key: string): ReadonlyArray<unknown> =>
    distinct([
      ...own(nodes, key),
      ...patterns.filter(([source]) => matches(source, key)).map(([, schema]) => schema)
    ])
  return {
    closed: nodes.length > 0 && nodes.every(isClosed),
    accepted: () => distinct(entries("properties").map(([key]) => key)),
    acceptedPatterns: distinct(patterns.map(([source]) => source)),
    declares: (key: string) => declared(key).length > 0,
    isAbsentWhenNull: (key: string) =>
      own(all, key).length > 0 &&
      !declared(key).some((schema) => acceptsNull(schema, root)) &&
      !nodes.every((node) => list(node["required"]).includes(key)),
    child: (key: string | number): ReadonlyArray<unknown> => {
      if (Predicate.isNumber(key)) {
        return distinct(nodes.flatMap((n) => list(n["prefixItems"])[key] ?? n["items"] ?? []))
      }
      const found = declared(key)
      return found.length > 0
        ? found
        : distinct(nodes.flatMap((n) => n["additionalProperties"] || []))
    }
  }
}

const isContainer = Predicate.isObjectOrArray

/** The alternatives that `jsonSchema` has for a place in `payload`, narrowed by what stands there. */
export const membersAt = (payload: unknown, jsonSchema: Node, path: Path): ReadonlyArray<Node> => {
  let [value, schemas]: [unknown, ReadonlyArray<unknown>] = [payload, [jsonSchema]]
  for (const key of path) {
    schemas = isContainer(value) ? shapeOf(schemas, value, jsonSchema).child(key) : []
    value = valueAt(value, [String(key)])
  }
  const all = schemas.flatMap((schema) => members(schema, jsonSchema))
  return meantBy(record(value), all, jsonSchema)
}

/**
 * Every level of `payload` with unknown keys. Only `false` for `additionalProperties` or
 * `unevaluatedProperties` closes a level.
 */
export const unknownKeys = (payload: unknown, jsonSchema: Node): ReadonlyArray<Level> => {
  const levels: Array<Level> = []
  const visit = (value: unknown, schemas: ReadonlyArray<unknown>, path: Path): void => {
    if (!isContainer(value) || schemas.length === 0 || path.length > MAX_DEPTH) return
    const shape = shapeOf(schemas, value, jsonSchema)
    if (shape.closed && !Array.isArray(value)) {
      const unknown = Object.keys(value).filter((key) => !shape.declares(key))
      const { accepted, acceptedPatterns } = shape
      if (unknown.length > 0) levels.push({ path, unknown, accepted: accepted(), acceptedPatterns })
    }
    for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (isContainer(child)) visit(child, shape.child(key), [...path, key])
    }
  }
  visit(payload, [jsonSchema], [])
  return levels
}

/**
 * Drops each `null` that stands for "not given": several clients send one for every optional
 * parameter. Returns `payload` itself when there is none.
 */
export const withoutAbsentNulls = (payload: unknown, jsonSchema: Node): unknown => {
  let dropped = false
  const visit = (value: unknown, schemas: ReadonlyArray<unknown>, depth: number): unknown => {
    if (!isContainer(value) || schemas.length === 0 || depth > MAX_DEPTH) return value
    const shape = shapeOf(schemas, value, jsonSchema)
    if (Array.isArray(value)) return value.map((item, i) => visit(item, shape.child(i), depth + 1))
    const entries = Object.entries(value)
    const kept = entries.filter(([key, child]) => child !== null || !shape.isAbsentWhenNull(key))
    dropped ||= kept.length < entries.length
    return Object.fromEntries(
      kept.map(([k, child]) => [k, visit(child, shape.child(k), depth + 1)])
    )
  }
  const result = visit(payload, [jsonSchema], 0)
  return dropped ? result : payload
}

const LOOKS_LIKE_JSON = /^(?:true|false|null|-?\d[\d.eE+-]*|\[[^]*\]|\{[^]*\})$/

const hasQuotedJson = (value: unknown, depth: number): boolean =>
  Predicate.isString(value)
    ? LOOKS_LIKE_JSON.test(value)
    : isContainer(value) &&
      depth <= MAX_DEPTH &&
      Object.values(value).some((child) => hasQuotedJson(child, depth + 1))

const unquote = (text: string, schemas: ReadonlyArray<unknown>, root: Node): unknown => {
  if (!LOOKS_LIKE_JSON.test(text)) return text
  const nodes = schemas.flatMap((s) => members(s, root))
  const takesText = (node: Node) =>
    allowsType(node, "string") && (literals(node)?.includes(text) ?? true)
  if (nodes.some(takesText)) return text
  const fits = (value: unknown) => {
    // A long id must not be rounded to another one.
    if (/^-?\d+$/.test(text) ? !Number.isSafeInteger(value) : Math.abs(Number(text)) === Infinity)
      return false
    return nodes.some((node) => allowsTypeOf(node, value))
  }
  return Option.getOrElse(Option.filter(parseJson(text), fits), () => text)
}

/** Gemini CLI offers its model this parameter on every tool, and then passes it on to the server. */
const GEMINI_KEY = "wait_for_previous"

const withoutGeminiKey = (payload: unknown, root: Node): unknown =>
  Predicate.isObject(payload) &&
  GEMINI_KEY in payload &&
  !shapeOf([root], payload, root).declares(GEMINI_KEY)
    ? Struct.omit(payload, [GEMINI_KEY])
    : payload

/**
 * Reads text such as `"10"` or `'["a"]'` as the JSON that it holds, where the schema takes that
 * type and not the text. Models and clients quote values whatever the schema says. It also drops
 * the key that Gemini CLI adds.
 */
export const undoClientQuirks = (payload: unknown, jsonSchema: Node): unknown => {
  const visit = (given: unknown, schemas: ReadonlyArray<unknown>, depth: number): unknown => {
    const value = Predicate.isString(given) ? unquote(given, schemas, jsonSchema) : given
    if (!isContainer(value) || schemas.length === 0 || depth > MAX_DEPTH) return value
    const shape = shapeOf(schemas, value, jsonSchema)
    if (Array.isArray(value)) return value.map((item, i) => visit(item, shape.child(i), depth + 1))
    return Object.fromEntries(
      Object.entries(value).map(([k, child]) => [k, visit(child, shape.child(k), depth + 1)])
    )
  }
  const own = withoutGeminiKey(payload, jsonSchema)
  return hasQuotedJson(own, 0) ? visit(own, [jsonSchema], 0) : own
}

/** A path as an agent would write it: `items[0].name`. */
export const formatPath = (path: ReadonlyArray<PropertyKey>): string =>
  truncate(
    path
      .map((key, i) => (Predicate.isNumber(key) ? `[${key}]` : `${i > 0 ? "." : ""}${String(key)}`))
      .join("")
  )

/** Formats the first items of a list, and counts the rest. */
export const formatSome = <A>(
  items: ReadonlyArray<A>,
  format: (item: A) => string
): Array<string> => [
  ...items.slice(0, MAX_SHOWN).map(format),
  ...(items.length > MAX_SHOWN ? [`and ${items.length - MAX_SHOWN} more`] : [])
]

/** One line a level, naming its unknown and its accepted keys. */
export const formatUnknownKeys = (levels: ReadonlyArray<Level>): string =>
  formatSome(levels, ({ accepted, acceptedPatterns, path, unknown }) => {
    const keys = formatSome(unknown, (key) => JSON.stringify(truncate(key)))
    const where = path.length === 0 ? "" : ` in ${formatPath(path)}`
    const names = [...accepted, ...acceptedPatterns.map((source) => `keys matching /${source}/`)]
    const none = path.length === 0 ? "This tool takes no parameters." : "It takes no keys."
    const instead =
      names.length === 0 ? none : `Accepted: ${truncate(names.join(", "), MAX_ACCEPTED_LENGTH)}.`
    return `Unknown ${unknown.length === 1 ? "key" : "keys"} ${keys.join(", ")}${where}. ${instead}`
  }).join("\n")

const JSON_TYPES = ["string", "number", "boolean", "object", "array"]
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/

/**
 * Reads numbers and switches as people type them, such as `+5`, `007` and `True`,
 * and the rest as JSON.
 */
const parse = (text: string): Option.Option<unknown> => {
  const word = text.trim().toLowerCase()
  if (!DECIMAL.test(word)) return parseJson(/^(true|false|null)$/.test(word) ? word : text)
  // A long id must not be rounded to another one.
  return Option.liftPredicate(
    Number(word),
    /[.e]/.test(word) ? Number.isFinite : Number.isSafeInteger
  )
}

/**
 * The value that typed text stands for, given the members of its schema. Text stays text where the
 * schema takes it, unless that takes any JSON, and where it fits no member, so that decoding
 * refuses it.
 */
export const fromText = (text: string, members: ReadonlyArray<Node>): unknown => {
  const takesText = (node: Node) => literals(node)?.includes(text) ?? node["type"] === "string"
  const takesAny = JSON_TYPES.every((type) => members.some((node) => node["type"] === type))
  if (members.some(takesText) && !takesAny) return text
  const fits = (value: unknown) =>
    !Predicate.isString(value) && members.some((node) => allowsTypeOf(node, value))
  return Option.getOrElse(Option.filter(parse(text), fits), () => text)
}
