/**
 * A parent schema with a discriminator, whose children extend it by `allOf`, stands for any of those
 * children. JSON Schema does not know that, so the parent is rewritten as their union.
 */
import { JsonPointer, Predicate, Record, Struct } from "effect"
import { list, literals, record, valueAt } from "../kit/internal/json.ts"
import { type JsonObject, pathOf, variantsOf } from "./references.ts"

/** A larger union would not fit in a model's context, so the parent takes any further keys instead. */
const MAX_SUBTYPES = 64

/** A schema that references can name. */
interface Named {
  readonly path: ReadonlyArray<string>
  readonly name: string
  readonly schema: JsonObject
  readonly children: Array<Named>
}

/** A schema with the members of its `allOf`. */
const partsOf = (schema: JsonObject) => [schema, ...list(schema.allOf).map(record)]

const discriminatorOf = ({ schema }: Named) => {
  const found = partsOf(schema).find((part) => "discriminator" in part)?.discriminator
  const { mapping, propertyName } = record(found)
  if (!Predicate.isString(propertyName)) return undefined
  const targets = Record.filter(record(mapping), Predicate.isString)
  const toReference = (target: string) =>
    target.startsWith("#")
      ? target
      : JsonPointer.formatUriFragment(["components", "schemas", target])
  return { property: propertyName, mapping: Object.entries(Record.map(targets, toReference)) }
}

/** Swagger 2.0 has no mapping, so a child names its own value in an extension. */
const declaredValues = ({ schema }: Named) => {
  const value = schema["x-ms-discriminator-value"] ?? schema["x-discriminator-value"]
  return value === undefined ? undefined : [value]
}

/** Every named schema with its children, and a way to find one by a reference. */
const indexSchemas = (document: JsonObject) => {
  const all = new Map<object, Named>()
  const find = (reference: unknown, hops = 0): Named | undefined => {
    const path = Predicate.isString(reference) && hops < 16 ? pathOf(reference) : []
    const schema = valueAt(document, path)
    if (path.length === 0 || !Predicate.isObject(schema)) return undefined
    if ("$ref" in schema) return find(schema.$ref, hops + 1)
    if (!all.has(schema)) all.set(schema, { path, name: path.at(-1) ?? "", schema, children: [] })
    return all.get(schema)
  }
  for (const name of Object.keys(record(valueAt(document, ["components", "schemas"])))) {
    find(JsonPointer.formatUriFragment(["components", "schemas", name]))
  }
  // A schema in another file is known only by the references to it.
  const pending = new Set<object>([document])
  for (const node of pending) {
    if ("$ref" in node) find(node.$ref)
    for (const child of Object.values(node))
      if (Predicate.isObjectKeyword(child)) pending.add(child)
  }
  for (const named of all.values()) {
    for (const [, reference] of discriminatorOf(named)?.mapping ?? []) find(reference)
    for (const { $ref } of partsOf(named.schema).slice(1)) find($ref)?.children.push(named)
  }
  return { all: [...all.values()], find }
}

type Find = ReturnType<typeof indexSchemas>["find"]

/** The subtypes of a parent, each with the values that choose it. Empty for any other schema. */
const subtypesOf = (document: JsonObject, parent: Named, find: Find) => {
  const found = new Map<Named, ReadonlyArray<unknown>>()
  const own = discriminatorOf(parent)
  if (own === undefined) return found
  const { property } = own
  const isOfFamily = (named: Named) => (discriminatorOf(named)?.property ?? property) === property

  // A child with a discriminator of its own chooses among its children by that.
  const family = new Set([parent])
  for (const named of family) {
    if (isOfFamily(named)) for (const child of named.children) family.add(child)
  }
  const listed = list(parent.schema.oneOf ?? parent.schema.anyOf).map((each) =>
    find(record(each).$ref)
  )
  const isPlainUnion = listed.length > 0 && !listed.some((each) => each && family.has(each))
  if (isPlainUnion || listed.includes(undefined)) return found

  const mapped = new Map<Named | undefined, Array<string>>()
  const mappings = [...family]
    .filter(isOfFamily)
    .flatMap((each) => discriminatorOf(each)?.mapping ?? [])
  for (const [value, reference] of new Map(mappings)) {
    mapped.set(find(reference), [...(mapped.get(find(reference)) ?? []), value])
  }
  const valuesIn = (schemas: ReadonlyArray<JsonObject>) =>
    schemas
      .flatMap((part) => variantsOf(document, record(part.properties)[property]))
      .map(literals)
      .find(Predicate.isNotUndefined)
  const allowed = valuesIn(partsOf(parent.schema))
  const valuesOf = (named: Named) =>
    (named === parent ? undefined : valuesIn(partsOf(named.schema))) ??
    mapped.get(named) ??
    declaredValues(named) ??
    allowed?.filter((value) => String(value).toLowerCase() === named.name.toLowerCase()) ?? [
      named.name
    ]

  const isAlias = (named: Named) => !partsOf(named.schema).some((part) => "properties" in part)
  const unmapped = [...family].filter(
    (named) => mapped.size === 0 || (named !== parent && !isAlias(named)) || declaredValues(named)
  )
  for (const named of [...mapped.keys(), ...(listed.length > 0 ? listed : unmapped)]) {
    if (named === undefined || (named === parent && !mapped.has(parent) && allowed)) continue
    // A mapping's keys are text, also where the property is a number.
    const typed = (value: unknown) => allowed?.find((each) => String(each) === value) ?? value
    found.set(named, valuesOf(named).map(typed))
  }
  if (![...found.keys()].some((named) => named !== parent)) return new Map<Named, never>()
  const taken = new Set([...found.values()].flat())
  const left = allowed?.filter((value) => !taken.has(value)) ?? []
  if (left.length > 0) found.set(parent, [...(found.get(parent) ?? []), ...left])
  return found
}

/** A copy of the document with these values in place. It shares all that stays the same. */
const withValues = (
  document: JsonObject,
  values: ReadonlyArray<readonly [ReadonlyArray<string>, unknown]>
): JsonObject => {
  const root = { ...document }
  const copies = new Set<unknown>()
  const copyOf = (node: unknown): JsonObject =>
    copies.has(node)
      ? record(node)
      : Object.assign(Array.isArray(node) ? [] : Object.create(null), node)
  for (const [path, value] of values) {
    let node = root
    for (const key of path.slice(0, -1)) {
      node = node[key] = copyOf(node[key])
      copies.add(node)
    }
    node[path.at(-1) ?? ""] = value
  }
  return root
}

export const expandSubtypes = (document: JsonObject): JsonObject => {
  const { all, find } = indexSchemas(document)
  const parents = new Map(
    all
      .map((named) => [named, subtypesOf(document, named, find)] as const)
      .filter(([, subtypes]) => subtypes.size > 0)
  )
  if (parents.size === 0) return document

  const values: Array<readonly [ReadonlyArray<string>, unknown]> = []
  /** A reference to a new schema, which is named by the end of its path. */
  const define = (name: string, schema: JsonObject) => {
    const path = ["x-subtypes", String(values.length), name]
    values.push([path, schema])
    return { $ref: JsonPointer.formatUriFragment(path) }
  }
  // What a child extends is its parent's own fields, and no longer the parent's name.
  const bases = new Map([...parents.keys()].map((named) => [named, {}] as [Named, JsonObject]))
  const baseReferences = new Map(
    [...bases].map(([named, base]) => [named, define(`${named.name}Base`, base)])
  )
  // Generators write `additionalProperties: false` on both, which together would refuse every field.
  const open = (part: JsonObject) =>
    Record.filter(
      part,
      (value, key) =>
        key !== "discriminator" && !(key === "additionalProperties" && value === false)
    )
  const fieldsOf = (named: Named): JsonObject => ({
    ...open(parents.has(named) ? Struct.omit(named.schema, ["oneOf", "anyOf"]) : named.schema),
    allOf: partsOf(named.schema)
      .slice(1)
      .map((part) => baseReferences.get(find(part.$ref) as Named) ?? open(part))
  })

  const family = new Set(parents.keys())
  for (const named of family) {
    for (const child of named.children) family.add(child)
    if (!parents.has(named)) values.push([named.path, fieldsOf(named)])
  }
  for (const [parent, subtypes] of parents) {
    const base = Object.assign(bases.get(parent) ?? {}, Struct.omit(fieldsOf(parent), ["nullable"]))
    const { property = "" } = discriminatorOf(parent) ?? {}
    const member = ([named, choices]: readonly [Named, ReadonlyArray<unknown>]) => {
      const isNested = parents.has(named) && discriminatorOf(named)?.property !== property
      const whole = { $ref: JsonPointer.formatUriFragment(named.path) }
      const tag = { properties: { [property]: choices.length > 0 ? { enum: choices } : {} } }
      const fields = isNested ? whole : (baseReferences.get(named) ?? whole)
      return define(named.name, { allOf: [fields, { ...tag, required: [property] }] })
    }
    values.push([
      parent.path,
      {
        ...Struct.pick(parent.schema, ["title", "description", "nullable", "readOnly"]),
        ...(subtypes.size > MAX_SUBTYPES
          ? { ...base, additionalProperties: true }
          : { oneOf: [...subtypes].map(member) })
      }
    ])
  }
  return withValues(document, values)
}
