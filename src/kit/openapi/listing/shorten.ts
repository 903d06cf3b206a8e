/** Says what a JSON Schema says in fewer tokens. The result accepts every value that the original does. */
import { Array as Arr, Equal, Predicate, Struct } from "effect"
import { list, type Node, record, refPath, typeOf } from "../../internal/json.ts"
import { isStorageLimit } from "../../internal/presentation.ts"
import { mapSubschemas } from "./subschemas.ts"
import { plainText } from "./texts.ts"

const typesOf = (node: Node): ReadonlyArray<unknown> => [node["type"] ?? []].flat()

const typeKeyword = (types: ReadonlyArray<unknown>): unknown => {
  const all = Arr.dedupe(types)
  const distinct = all.includes("number") ? all.filter((type) => type !== "integer") : all
  return distinct.length === 1 ? distinct[0] : distinct
}

const described = (node: Node, ...texts: ReadonlyArray<unknown>): Node => {
  const description = Arr.dedupe(texts.filter(Boolean)).join("\n")
  return description === "" ? node : { ...node, description }
}

/** Listed values as one `enum`, with the names that they had in its description. */
const asEnum = (branches: ReadonlyArray<Node>): Node => {
  const values = Arr.dedupe(branches.flatMap((branch) => list(branch["enum"])))
  const meanings = branches.flatMap(({ description, enum: own, title }) => {
    const meaning = [title, description].filter(Boolean).join(": ")
    return meaning === "" ? [] : `${list(own).map((it) => JSON.stringify(it))} = ${meaning}`
  })
  return described({ type: typeKeyword(values.map(typeOf)), enum: values }, meanings.join("; "))
}

/** Each of these says nothing about a value of another type. */
const KEYWORDS_OF: Readonly<Record<string, RegExp>> = {
  string: /^(pattern|format|(min|max)Length|content\w+)$/,
  number: /^(multipleOf|(exclusiveM|m)(in|ax)imum)$/,
  array: /items$/i,
  object: /^required$|propert/i
}

const familyOf = (type: unknown): string => (type === "integer" ? "number" : String(type))

/** Branches of different types as one node with a list of types, if that means the same. */
const asOne = (branches: ReadonlyArray<Node>): Node | undefined => {
  const typed = branches.filter(({ type }) => type !== "null")
  const [only] = typed
  const types = branches.flatMap(typesOf)
  if (branches.some((branch) => !("type" in branch))) return undefined
  if (only && typed.length === 1 && !["anyOf", "oneOf", "allOf"].some((key) => key in only)) {
    const values = "enum" in only && types.includes("null") && [...list(only["enum"]), null]
    return { ...only, type: typeKeyword(types), ...(values && { enum: Arr.dedupe(values) }) }
  }
  const isOwn = (branch: Node, key: string) =>
    ["type", "description"].includes(key) ||
    typesOf(branch).some((type) => KEYWORDS_OF[familyOf(type)]?.test(key))
  const families = typed.flatMap(typesOf).map(familyOf)
  const isApart =
    new Set(families).size === families.length &&
    // Some clients read a list of types as its first, which must not hide an object or a list.
    !families.some((family) => family === "object" || family === "array") &&
    typed.every((branch) => Object.keys(branch).every((key) => isOwn(branch, key)))
  if (!isApart) return undefined
  const joined = Object.assign({}, ...typed, { type: typeKeyword(types) })
  return described(joined, ...typed.map(({ description }) => description))
}

/** The second branch of `Schema.Union([Schema.Int, Digits])`. A refusal tells when to use it. */
const isDigits = ({ pattern, type }: Node): boolean => type === "string" && pattern === "^-?\\d+$"

const joinUnion = (node: Node): Node => {
  const { anyOf, oneOf, ...rest } = node
  if (Boolean(anyOf) === Boolean(oneOf) || "type" in rest) return node
  const flat = list(anyOf ?? oneOf)
    .map(record)
    .flatMap((branch) => (Object.keys(branch).join() === "anyOf" ? branch["anyOf"] : branch))
    .map(record)
  const hasInteger = flat.some((branch) => typesOf(branch).includes("integer"))
  const listed = flat.filter((branch) => "enum" in branch)
  const branches = Arr.dedupeWith(
    [
      ...(listed.length > 1 ? [asEnum(listed)] : listed),
      ...flat
        .filter((branch) => !("enum" in branch))
        .map((branch) => (hasInteger && isDigits(branch) ? { type: "string" } : branch))
    ],
    Equal.equals
  )
  const one = branches.length === 1 ? branches[0] : asOne(branches)
  if (one === undefined) return { anyOf: branches, ...rest }
  return described({ ...one, ...rest }, rest["description"], one["description"])
}

/** An example earns its place where nothing else shows how a text is written. */
const isTelling = (example: unknown, node: Node): boolean =>
  Predicate.isString(example) &&
  !/^[\p{L}\d]*(@[\w.]+)?$/u.test(example) &&
  !["description", "enum", "format"].some((key) => key in node)

/** How Effect writes that a struct takes other keys too. */
const OPEN = [{ type: "object", additionalProperties: {} }]

/** So few whole numbers are as short in an `enum`, which Codex keeps, as between two bounds. */
const MAX_SPELT = 3

const withFewNumbersSpelt = (node: Node): Node => {
  const { maximum, minimum, ...rest } = node
  const count = Number(maximum) - Number(minimum) + 1
  const isPlain = node["type"] === "integer" && !("enum" in node) && Number.isInteger(minimum)
  return isPlain && count >= 1 && count <= MAX_SPELT
    ? { ...rest, enum: Arr.range(Number(minimum), Number(maximum)) }
    : node
}

const withoutPadding = (node: Record<string, unknown>, isBranch: boolean): Node => {
  const { allOf, description, examples, title } = node
  for (const key of ["format", "minimum", "maximum"]) {
    if (isStorageLimit(node[key])) delete node[key]
  }
  // The format names what the pattern spells out.
  if ("format" in node) delete node["pattern"]
  if (Predicate.isString(description)) node["description"] = plainText(description)
  if (/base64/.test(String(description)) && node["contentEncoding"] === "base64")
    delete node["contentEncoding"]
  // A model keeps to the keys that are listed, and a refusal names any other.
  if (node["additionalProperties"] === false && Object.keys(record(node["properties"])).length > 0)
    delete node["additionalProperties"]
  // Only a listed value needs its title, which is the name of a code such as 4.
  if (title !== undefined && !(isBranch && "enum" in node)) {
    delete node["title"]
    if (description === undefined && /\s/.test(String(title))) node["description"] = title
  }
  if (examples !== undefined) {
    const [first] = list(examples)
    if (isTelling(first, node)) node["examples"] = [first]
    else delete node["examples"]
  }
  if (allOf === undefined || !Equal.equals(allOf, OPEN)) return node
  return { ...Struct.omit(node, ["allOf"]), additionalProperties: true }
}

/** A shared schema that is shorter than this is written out, as clients read that best. */
const MAX_INLINED = 120

/** `root` holds the `$defs` that `schema` refers to. */
export const shorten = (schema: Node, root: Node = schema): Node => {
  const definitions = record(root["$defs"])
  /** A definition is `undefined` while it is being shortened. */
  const short = new Map<string, Node | undefined>()
  const kept = new Set<string>()

  const inline = (ref: string): Node | undefined => {
    const name = refPath(ref)?.[1] ?? ""
    if (!short.has(name)) {
      short.set(name, undefined)
      short.set(name, visit(record(definitions[name])))
    }
    const found = short.get(name)
    if (found && JSON.stringify(found).length <= MAX_INLINED) return found
    kept.add(name)
    return undefined
  }
  const visit = (given: Node, isBranch = false): Node => {
    const isUnion = "anyOf" in given || "oneOf" in given
    const own = mapSubschemas(given, (each) => visit(each, isUnion))
    const node = withFewNumbersSpelt(withoutPadding(own, isBranch))
    const { $ref } = node
    const target = Predicate.isString($ref) && inline($ref)
    if (target) return { ...target, ...Struct.omit(node, ["$ref"]) }
    return isUnion ? joinUnion(node) : node
  }

  // Clients and `verify` look whether the root is closed.
  const result = {
    ...visit(Struct.omit(schema, ["$defs"])),
    ...(schema["additionalProperties"] === false && { additionalProperties: false })
  }
  if (kept.size === 0) return result
  return { ...result, $defs: Object.fromEntries([...kept].map((name) => [name, short.get(name)])) }
}
