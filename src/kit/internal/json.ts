/** Reads JSON values, and JSON Schemas with their references and unions. */
import { Array as Arr, JsonPointer, Option, Predicate, Record, Struct } from "effect"

export type JsonObject = Readonly<Record<string, unknown>>

export const parseJson = Option.liftThrowable((text: string): unknown => JSON.parse(text))

export const isDeeperThan = (value: unknown, depth: number): boolean =>
  Predicate.isObjectOrArray(value) &&
  (depth === 0 || Object.values(value).some((child) => isDeeperThan(child, depth - 1)))

/** What a path of keys leads to. Inherited members, such as `constructor`, are not found. */
export const valueAt = (root: unknown, path: ReadonlyArray<string>): unknown =>
  path.reduce<unknown>(
    (node, key) =>
      Predicate.isObjectOrArray(node) && Object.hasOwn(node, key)
        ? Reflect.get(node, key)
        : undefined,
    root
  )

export type Node = JsonObject

export const record = (value: unknown): Node => (Predicate.isObject(value) ? value : {})

export const list = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : [])

const percentDecode = Option.liftThrowable(decodeURIComponent)

/** The keys that a reference such as `#/$defs/Item` names. Real documents escape too little in it. */
export const refPath = (ref: string): ReadonlyArray<string> | undefined =>
  /^(#?$|#\/)/.test(ref)
    ? Option.getOrUndefined(percentDecode(ref))?.split("/").slice(1).map(JsonPointer.unescapeToken)
    : undefined

/** What a reference within `root` points at, if anything. */
export const resolveRef = (root: unknown, ref: string): unknown => {
  const path = refPath(ref)
  return path && valueAt(root, path)
}

/** A node with its local `$ref` replaced by what that names. */
export const dereference = (schema: unknown, root: Node): Node => {
  const { $ref, ...rest } = record(schema)
  return Predicate.isString($ref) ? { ...record(resolveRef(root, $ref)), ...rest } : record(schema)
}

/** The values that a node lists, or `undefined` when it takes others too. */
export const literals = (node: Node): ReadonlyArray<unknown> | undefined =>
  "const" in node ? [node["const"]] : Array.isArray(node["enum"]) ? node["enum"] : undefined

export const allowsType = (node: Node, type: string): boolean =>
  node["type"] === undefined || [node["type"]].flat().includes(type)

/** Whether an object may hold only the keys that the node declares. */
export const isClosed = (node: Node): boolean =>
  (node["additionalProperties"] ?? node["unevaluatedProperties"]) === false

const SCHEMA_MAPS = ["properties", "patternProperties"]

/** What two schemas of one value say together. Where they differ in a limit, the outer one counts. */
const merge = (outer: Node, inner: Node): Node => ({
  ...inner,
  ...Record.map(outer, (value, key) => {
    const other = inner[key]
    if (other === undefined) return value
    if (key === "required") return Arr.union(list(value), list(other))
    if (key === "enum") return Arr.intersection(list(value), list(other))
    if (key === "type") return other === "integer" ? other : value
    if (key === "items" || key === "additionalProperties") return mergeAny(value, other)
    return SCHEMA_MAPS.includes(key) ? Record.union(record(value), record(other), mergeAny) : value
  })
})

/** The same for schemas that may also be `true` or `false`. */
const mergeAny = (outer: unknown, inner: unknown): unknown => {
  if (Predicate.isObject(outer) && Predicate.isObject(inner)) return merge(outer, inner)
  return outer === true || inner === false ? inner : outer
}

const NUMERIC = ["number", "integer"]

const canMeet = ({ type: a }: Node, { type: b }: Node): boolean =>
  a === undefined ||
  b === undefined ||
  a === b ||
  [a, b].every((type) => NUMERIC.includes(String(type)))

/** Unions multiply under `allOf`, so the members past this many are left out. */
const MAX_MEMBERS = 5000

const combine = (outers: ReadonlyArray<Node>, inners: ReadonlyArray<Node>): ReadonlyArray<Node> => {
  const kept = outers.slice(0, Math.ceil(MAX_MEMBERS / inners.length))
  return kept
    .flatMap((a) => inners.filter((b) => canMeet(a, b)).map((b) => merge(a, b)))
    .slice(0, MAX_MEMBERS)
}

/** The keywords by which a schema is made of others. */
export const COMBINERS = ["$ref", "allOf", "anyOf", "oneOf"]

const isPlain = (node: Node): boolean =>
  !("const" in node || COMBINERS.some((key) => key in node) || Array.isArray(node["type"]))

/**
 * A schema as a list of plain ones, of which a value must fit one. References, `allOf` and unions at
 * the top are opened, and each member holds what stood beside them too. It has at most one `type`,
 * and `enum` in place of `const`.
 */
export const members = (schema: unknown, root: unknown): ReadonlyArray<Node> => {
  if (Predicate.isObject(schema) && isPlain(schema)) return [schema]
  const expanded = new Map<unknown, ReadonlyArray<Node>>()
  const expand = (node: unknown): ReadonlyArray<Node> => {
    if (!Predicate.isObject(node)) return node === false ? [] : [{}]
    if (isPlain(node)) return [node]
    const known = expanded.get(node)
    if (known) return known
    // A schema that is its own member adds nothing to itself.
    expanded.set(node, [])
    const { $ref, allOf, anyOf, const: only, oneOf, type, ...rest } = node
    const unions = [anyOf, oneOf].filter(Array.isArray)
    const choices = [
      ...(type === undefined ? [] : [[type].flat().map((each) => ({ type: each }))]),
      ...(Predicate.isString($ref) ? [expand(resolveRef(root, $ref))] : []),
      ...list(allOf).map(expand),
      ...unions.map((branches) => branches.flatMap(expand))
    ]
    // What describes a union does not describe each of its members.
    const own = unions.length > 0 ? Struct.omit(rest, ["title", "description"]) : rest
    const result = choices.reduce(combine, [only === undefined ? own : { ...own, enum: [only] }])
    expanded.set(node, result)
    return result
  }
  return expand(schema)
}

/** The values that a schema lists, through references and unions, or `undefined` when it takes others. */
export const listedValues = (schema: unknown, root: Node): ReadonlyArray<unknown> | undefined => {
  const values = members(schema, root).map((node) =>
    node["type"] === "null" ? [null] : literals(node)
  )
  return values.includes(undefined) ? undefined : values.flat()
}

/** A schema's pattern. Many are valid only without Unicode mode, such as `[\w-.]`. */
export const toRegExp = (source: string): RegExp | undefined => {
  const compile = Option.liftThrowable((flags: string) => new RegExp(source, flags))
  return Option.getOrUndefined(Option.orElse(compile("u"), () => compile("")))
}

/** The JSON Schema type of a value. */
export const typeOf = (value: unknown): string => {
  if (Number.isInteger(value)) return "integer"
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value
}

/** Whether a value is of a type that the node allows. Any number counts as an integer. */
export const allowsTypeOf = (node: Node, value: unknown): boolean =>
  (Predicate.isNumber(value) ? NUMERIC : [typeOf(value)]).some((type) => allowsType(node, type))

export const acceptsNull = (schema: unknown, root: Node): boolean =>
  members(schema, root).some(
    (node) => allowsType(node, "null") && (literals(node)?.includes(null) ?? true)
  )
