import { Array as Arr, Equal, Record, Schema, Struct } from "effect"
import {
  COMBINERS,
  dereference,
  isClosed,
  list,
  listedValues,
  literals,
  members,
  type Node,
  record,
  typeOf
} from "./internal/json.ts"

/** Effect writes a struct that takes other keys with an `allOf`, which clients refuse at the root. */
const plainlyOpen = (root: Node): Node => {
  if (!("allOf" in root)) return root
  const { allOf, ...rest } = root
  const isOpen = Equal.equals(allOf, [{ type: "object", additionalProperties: {} }])
  return isOpen ? { ...rest, additionalProperties: true } : root
}

/** Asks clients to repeat the argument in a header, so that a proxy can route by it. */
const HEADER = "x-mcp-header"

/** Effect puts the annotation of a schema with checks into an `allOf`, where clients refuse it. */
const withHeadersInPlace = (node: Node): Node => {
  const parts = list(node["allOf"]).map(record)
  const inner = parts.find((part) => HEADER in part)
  const rest = parts.filter((part) => part !== inner)
  return {
    ...(inner ? { ...Struct.omit(node, ["allOf"]), ...inner } : node),
    ...(inner && rest.length > 0 && { allOf: rest }),
    ...("properties" in node && {
      properties: Record.map(propertiesOf(node), (it) => withHeadersInPlace(record(it)))
    })
  }
}

/** The JSON Schema of a schema's wire form. Names used once are inlined, as some clients mishandle `$ref`. */
export const fromSchema = (
  schema: Schema.Constraint,
  options: { readonly strict: boolean }
): Node => {
  let hasHeaders = false
  const document = Schema.toJsonSchemaDocument(schema, {
    onExcessProperty: options.strict ? "error" : "ignore",
    includeAnnotationKey: (key) => {
      hasHeaders ||= key === HEADER
      return key === HEADER
    },
    referencePolicy: ({ identifier, occurrences }) => (occurrences > 1 ? identifier : undefined)
  })
  const root = hasHeaders ? withHeadersInPlace(document.schema) : document.schema
  if (Object.keys(document.definitions).length === 0) return plainlyOpen(root)
  const definitions = { $defs: document.definitions }
  return plainlyOpen({ ...dereference(root, definitions), ...definitions })
}

const propertiesOf = (node: Node): Node => record(node["properties"])

/** The members of a root that is made of other schemas, all of them objects. */
const objectMembers = (root: Node): ReadonlyArray<Node> | undefined => {
  if (!COMBINERS.some((key) => key in root)) return undefined
  const found = members(root, root)
  return found.length > 0 && found.every(({ type }) => type === "object") ? found : undefined
}

/** The required key whose literal values tell the members apart. */
const discriminatorOf = (union: ReadonlyArray<Node>, root: Node): string | undefined =>
  Object.keys(propertiesOf(record(union[0]))).find((key) => {
    const values = union.map((member) =>
      list(member["required"]).includes(key)
        ? listedValues(propertiesOf(member)[key], root)
        : undefined
    )
    return !values.includes(undefined) && new Set(values.flat()).size === values.flat().length
  })

const describeMember = (member: Node, discriminator: string | undefined, root: Node): string => {
  const keys = Object.keys(propertiesOf(member)).filter((key) => key !== discriminator)
  const shown = keys.map((key) => (list(member["required"]).includes(key) ? key : `${key}?`))
  const tag = record(discriminator === undefined ? undefined : propertiesOf(member)[discriminator])
  const label = listedValues(tag, root)
    ?.map((value) => JSON.stringify(value))
    .join(" or ")
  const about = member["description"] ?? tag["description"]
  return `${label ? `${label} takes ` : ""}{ ${shown.join(", ")} }${about ? `: ${String(about)}` : ""}`
}

/** What the flat object says of keys that no member declares. */
const otherKeys = (union: ReadonlyArray<Node>): unknown => {
  const [only = true, ...others] = Arr.dedupeWith(
    union.map((member) => !isClosed(member) && (member["additionalProperties"] ?? true)),
    Equal.equals
  )
  return others.length === 0 ? only : true
}

/**
 * Serves a union of objects as one flat object, because clients drop a root `anyOf`. The flat
 * schema is looser than the union, so a description says which keys go together.
 */
export const objectRooted = (root: Node): Node => {
  const union = objectMembers(root)
  if (union === undefined) return root
  const rest = Struct.omit(root, COMBINERS)
  if (union.length === 1) return { ...rest, ...union[0] }
  const discriminator = discriminatorOf(union, root)
  const guide = union.map((member) => describeMember(member, discriminator, root)).join("\n")
  const byKey = new Map<string, Array<Node>>()
  for (const [key, schema] of union.flatMap((member) => Object.entries(propertiesOf(member)))) {
    byKey.set(key, [...(byKey.get(key) ?? []), record(schema)])
  }
  const merge = (key: string, schemas: ReadonlyArray<Node>): Node => {
    if (key === discriminator) {
      const values = schemas.flatMap((schema) => listedValues(schema, root) ?? [])
      const types = Arr.dedupe(values.map(typeOf))
      return { type: types.length === 1 ? types[0] : types, enum: values, description: guide }
    }
    const distinct = Arr.dedupeWith(schemas, Equal.equals)
    return distinct.length === 1 ? record(distinct[0]) : { anyOf: distinct }
  }
  const patterns = union.flatMap((member) => Object.entries(record(member["patternProperties"])))
  const description = [root["description"], `Give one of:\n${guide}`].filter(Boolean).join("\n")
  return {
    ...rest,
    ...(discriminator === undefined && { description }),
    type: "object",
    properties: Object.fromEntries([...byKey].map(([key, all]) => [key, merge(key, all)])),
    required: [...byKey.keys()].filter((key) =>
      union.every((member) => list(member["required"]).includes(key))
    ),
    ...(patterns.length > 0 && { patternProperties: Object.fromEntries(patterns) }),
    additionalProperties: otherKeys(union)
  }
}

/** The `outputSchema` for a result. Only an object root is valid on every revision. */
export const output = (schema: Schema.Constraint): Node | undefined => {
  const root = fromSchema(schema, { strict: false })
  if (root["type"] === "object") return root
  return objectMembers(root) === undefined ? undefined : { type: "object", ...root }
}

/** The options of a union of literals, each shown by its title. */
const optionsOf = (node: Node, root: Node): ReadonlyArray<Node> | undefined => {
  if (!("anyOf" in node || "oneOf" in node)) return undefined
  const union = members(node, root)
  if (!union.every((member) => literals(member))) return undefined
  return union.flatMap((member) =>
    literals(member)!.map((value) => ({ const: value, title: member["title"] ?? value }))
  )
}

const field = (schema: unknown, root: Node): Node => {
  const own = dereference(schema, root)
  const node: Node = Object.assign({}, own, ...list(own["allOf"]))
  if (node["type"] === "array") {
    const items = dereference(record(node["items"]), root)
    const anyOf = optionsOf(items, root)
    return { ...node, items: anyOf ? { anyOf } : items }
  }
  const oneOf = optionsOf(node, root)
  return oneOf ? { ...node, type: "string", oneOf } : node
}

/**
 * A struct as the flat form that elicitation allows: no references, no `allOf`,
 * and choices in its own shape.
 */
export const formSchema = (schema: Schema.Constraint): Node => {
  const root = fromSchema(schema, { strict: false })
  return {
    ...root,
    properties: Record.map(record(root["properties"]), (node) => field(node, root))
  }
}
