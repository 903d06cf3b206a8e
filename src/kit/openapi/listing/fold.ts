/** Fits a JSON Schema into a number of bytes, by folding its deepest parts into described objects. */
import { Array as Arr, Order, Predicate, Record, Struct } from "effect"
import { dereference, list, members, type Node, record, typeOf } from "../../internal/json.ts"
import { bytesOf, mapSubschemas } from "./subschemas.ts"

/** How much of its words a schema keeps. */
interface Detail {
  /** Characters of a description. */
  readonly text: number
  /** Characters of a list of keys or values. */
  readonly names: number
}

const DETAILS: ReadonlyArray<Detail> = [
  { text: 1000, names: 600 },
  { text: 300, names: 300 },
  { text: 160, names: 200 },
  { text: 80, names: 120 },
  { text: 50, names: 80 },
  { text: 25, names: 60 },
  { text: 0, names: 60 },
  { text: 0, names: 0 }
]

/** What lies below the parameters and the fields of a body gets no more than this. */
const DEEP_TEXT = 160

/** Cuts after a sentence if one ends in time, or else after a word. */
const clip = (text: unknown, limit: number): string => {
  if (!Predicate.isString(text) || limit === 0) return ""
  if (text.length <= limit) return text
  const start = text.slice(0, limit + 1)
  const sentences = /^[^]{15,}(?<!\b(?:e\.g|i\.e))[.!?](?=\s)/.exec(start)?.[0]
  return sentences ?? `${start.replace(/\s+\S*$|[\ud800-\udbff]$/, "")}…`
}

const someOf = (names: ReadonlyArray<string>, limit: number): string => {
  let length = 0
  const shown = Arr.takeWhile(names, (name) => (length += name.length + 2) <= limit)
  const left = names.length - shown.length
  if (left === 0) return shown.join(", ")
  return shown.length === 0 ? "" : `${shown.join(", ")} and ${left} more`
}

const describedBy = (node: Node, ...texts: ReadonlyArray<string>): Record<string, unknown> => {
  const description = texts.filter(Boolean).join(" ")
  return { ...Struct.omit(node, ["description"]), ...(description !== "" && { description }) }
}

const labelled = (label: string, names: string): string => names && `${label} ${names}.`

const keysOf = (node: Node): ReadonlyArray<string> => Object.keys(record(node["properties"]))

/** The keys of some objects, of which a value is one. What all of them require is never cut. */
const describeKeys = (objects: ReadonlyArray<Node>, limit: number): string => {
  const keys = Arr.dedupe(objects.flatMap(keysOf))
  const required = keys.filter((key) => objects.every((it) => list(it["required"]).includes(key)))
  const others = someOf(Arr.difference(keys, required), limit)
  return [
    objects.length > 1 && limit > 0 ? `One of ${objects.length} forms.` : "",
    labelled("Requires", required.join(", ")),
    labelled(objects.length > 1 ? "Keys:" : "Optional:", others)
  ]
    .filter(Boolean)
    .join(" ")
}

/** Only the types of some alternatives, and of their items. */
const typesOnly = (nodes: ReadonlyArray<Node>, items: Node = {}): Node => {
  const types = Arr.dedupe(nodes.map(({ type }) => type))
  if (types.length === 0 || types.includes(undefined)) return {}
  return { type: types.length === 1 ? types[0] : types, ...(types.includes("array") && { items }) }
}

/** What stands for a schema that is left out: its type, its description and the names of its keys. */
const summary = (node: Node, root: Node, { names, text }: Detail): Record<string, unknown> => {
  const nodes = members(node, root)
  const items = nodes
    .filter(({ type }) => type === "array")
    .flatMap((list) => members("prefixItems" in list ? {} : list["items"], root))
  const objects = [...nodes, ...items].filter(
    (it) => it["type"] === "object" && keysOf(it).length > 0
  )
  const about = node["description"] ?? (objects.length === 1 && objects[0]?.["description"])
  return describedBy(
    typesOnly(nodes, typesOnly(items)),
    clip(about, text),
    describeKeys(objects, names)
  )
}

/** A node with its own description, and its own list of values, cut to size. */
const clipped = (node: Node, { names, text }: Detail): Record<string, unknown> => {
  const about = clip(node["description"], text)
  if (text === 0 && names === 0) node = Struct.pick(node, STRUCTURE)
  const values = list(node["enum"])
  if (values.length === 0 || bytesOf(values) <= Math.max(names, 40)) return describedBy(node, about)
  const shown = values.map((value) => JSON.stringify(value))
  const types = typesOnly(values.map((value) => ({ type: typeOf(value) })))
  return describedBy(
    { ...types, ...Struct.omit(node, ["enum"]) },
    about,
    labelled("One of", someOf(shown, names / 2))
  )
}

/** All that a schema keeps when it has no room for limits either. */
const STRUCTURE = [
  "type",
  "enum",
  "anyOf",
  "items",
  "prefixItems",
  "properties",
  "patternProperties",
  "additionalProperties",
  "required"
]

/** A part that is folded so far. `stub` stands for it in the result, and is rewritten to open it. */
interface Part {
  readonly stub: Record<string, unknown>
  readonly node: Node
  /** The reference that named it, if one did. */
  readonly ref: unknown
}

const isCompound = (schema: Node): boolean =>
  "$ref" in schema ||
  keysOf(schema).length > 0 ||
  list(schema["anyOf"]).filter((branch) => isCompound(record(branch))).length > 1

/** One level of a part, with the parts that are folded inside it. */
const unfold = (node: Node, root: Node, detail: Detail) => {
  const parts: Array<Part> = []
  const draw = (schema: Node): Node => {
    if (!isCompound(schema)) return mapSubschemas(clipped(schema, detail), draw)
    const inner = dereference(schema, root)
    const stub = summary(inner, root, detail)
    parts.push({ stub, node: inner, ref: schema["$ref"] })
    return stub
  }
  const drawn = "$ref" in node ? draw(node) : mapSubschemas(clipped(node, detail), draw)
  return { drawn, parts }
}

const replace = (stub: Record<string, unknown>, node: Node): void => {
  for (const key in stub) delete stub[key]
  Object.assign(stub, node)
}

/** An object with only its required keys spelt out. */
const requiredOnly = ({ node, stub }: Part, root: Node, detail: Detail): Node => {
  const required = list(node["required"])
  if (required.length === 0 || keysOf(node).length === 0) return { ...stub }
  const properties = Record.filter(record(node["properties"]), (_, key) => required.includes(key))
  const { drawn } = unfold({ properties }, root, detail)
  return { ...stub, ...drawn, required, additionalProperties: true }
}

/** The parameters, and the fields of those that are objects, with as many words as fit. */
const outline = (root: Node, maxBytes: number) => {
  const draw = (detail: Detail, showsFields: boolean) => {
    const top = unfold(Struct.omit(root, ["$defs"]), root, detail)
    const parts = top.parts.flatMap((part) => {
      if (!showsFields) {
        replace(part.stub, requiredOnly(part, root, detail))
        return [part]
      }
      const { drawn, parts } = unfold(part.node, root, detail)
      replace(part.stub, drawn)
      return parts
    })
    return { schema: top.drawn, parts, detail }
  }
  let last!: ReturnType<typeof draw>
  for (const showsFields of [true, false]) {
    for (const detail of DETAILS) {
      last = draw(detail, showsFields)
      if (bytesOf(last.schema) <= maxBytes) return last
    }
  }
  return last
}

/**
 * The last resort for a root with very many keys: as few as possible keep only their name. Texts go
 * first, as a model takes an untyped value for one. If even that is too long, nothing is gained.
 */
const withBareKeys = (schema: Node, maxBytes: number): Node => {
  let excess = bytesOf(schema) - maxBytes
  if (excess <= 0) return schema
  const properties = { ...record(schema["properties"]) }
  const keys = Object.keys(properties).filter((key) => !("required" in record(properties[key])))
  const isText = (key: string) => record(properties[key])["type"] === "string"
  for (const key of Arr.sortWith(keys, isText, Order.Boolean).toReversed()) {
    excess -= bytesOf(properties[key]) - bytesOf({})
    properties[key] = {}
    if (excess <= 0) return { ...schema, properties }
  }
  return schema
}

/**
 * Deeper parts are opened until the schema has `enoughBytes`. Every key of the root stays, so the
 * result exceeds `maxBytes` if their names do. The result has no `$ref`, and accepts every value
 * that `root` does.
 */
export const fold = (root: Node, maxBytes: number, enoughBytes = maxBytes): Node => {
  const { detail, parts, schema } = outline(root, maxBytes)
  const deep = { ...detail, text: Math.min(detail.text, DEEP_TEXT) }
  let room = enoughBytes - bytesOf(schema)
  // A named schema is spelt out once, which also ends a cycle.
  const shown = new Set<unknown>()
  // Level by level, and the cheapest first, so that one huge part does not keep the others shut.
  for (let level = parts; level.length > 0;) {
    const offers = level.map((part) => {
      const opened = unfold(part.node, root, deep)
      return { ...part, ...opened, cost: bytesOf(opened.drawn) - bytesOf(part.stub) }
    })
    level = Arr.sortWith(offers, ({ cost }) => cost, Order.Number).flatMap((offer) => {
      if (offer.cost > room || shown.has(offer.ref)) return []
      if (offer.ref !== undefined) shown.add(offer.ref)
      room -= offer.cost
      replace(offer.stub, offer.drawn)
      return offer.parts
    })
  }
  return withBareKeys(schema, maxBytes)
}
