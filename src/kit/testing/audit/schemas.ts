import { Predicate } from "effect"
import { dereference, type JsonObject, members, resolveRef, toRegExp } from "../../internal/json.ts"
import { type Finding, findingsOf, rules, someOf } from "./findings.ts"

/** A schema inside another, with its place as a JSON Pointer fragment. */
interface Subschema {
  readonly schema: JsonObject
  readonly path: string
  /** The keyword that holds it; empty at the root. */
  readonly keyword: string
}

const holdsOne = [
  "additionalProperties",
  "contains",
  "contentSchema",
  "else",
  "if",
  "items",
  "not",
  "propertyNames",
  "then",
  "unevaluatedItems",
  "unevaluatedProperties"
]
const holdsList = ["allOf", "anyOf", "oneOf", "prefixItems"]
const holdsMap = ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"]

/** The root and every schema below it. Values of `default`, `const` and the like are data. */
const subschemas = (root: JsonObject): ReadonlyArray<Subschema> => {
  const found: Array<Subschema> = []
  const visit = (schema: unknown, path: string, keyword: string): void => {
    if (!Predicate.isObject(schema)) return
    found.push({ schema, path, keyword })
    for (const [key, value] of Object.entries(schema)) {
      if (holdsOne.includes(key) && !Array.isArray(value)) visit(value, `${path}/${key}`, key)
      else if (key === "items" || holdsList.includes(key) || holdsMap.includes(key)) {
        if (!Predicate.isObjectOrArray(value)) continue
        for (const [name, child] of Object.entries(value))
          visit(child, `${path}/${key}/${name}`, key)
      }
    }
  }
  visit(root, "#", "")
  return found
}

const typeNames: ReadonlyArray<unknown> = [
  "array",
  "boolean",
  "integer",
  "null",
  "number",
  "object",
  "string"
]
const isSchema = (value: unknown) => Predicate.isObject(value) || Predicate.isBoolean(value)
const isSchemaList = (value: unknown) =>
  Array.isArray(value) && value.length > 0 && value.every(isSchema)
const isSetOf = (value: unknown, isMember: (member: unknown) => boolean) =>
  Array.isArray(value) && value.every(isMember) && new Set(value).size === value.length
const isNames = (value: unknown) => isSetOf(value, Predicate.isString)
const isMapOf = (isMember: (member: unknown) => boolean) => (value: unknown) =>
  Predicate.isObject(value) && Object.values(value).every(isMember)
const isType = (value: unknown) =>
  Array.isArray(value)
    ? value.length > 0 && isSetOf(value, (name) => typeNames.includes(name))
    : typeNames.includes(value)
const isPattern = (value: unknown) => Predicate.isString(value) && toRegExp(value) !== undefined

const shapes: ReadonlyArray<readonly [string, (value: unknown) => boolean, ReadonlyArray<string>]> =
  [
    ["a schema", isSchema, holdsOne],
    ["a non-empty list of schemas", isSchemaList, holdsList],
    ["an object of schemas", isMapOf(isSchema), holdsMap],
    ["a JSON Schema type, or a list of them", isType, ["type"]],
    ["a list of distinct names", isNames, ["required"]],
    ["an object of lists of names", isMapOf(isNames), ["dependentRequired"]],
    ["a list", Array.isArray, ["enum", "examples"]],
    ["a regular expression", isPattern, ["pattern"]],
    [
      "a string",
      Predicate.isString,
      ["$comment", "$id", "$ref", "$schema", "description", "format", "title"]
    ],
    ["a boolean", Predicate.isBoolean, ["deprecated", "readOnly", "uniqueItems", "writeOnly"]],
    [
      "a number",
      Predicate.isNumber,
      ["exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum"]
    ],
    ["a number above 0", (value) => Predicate.isNumber(value) && value > 0, ["multipleOf"]],
    [
      "a whole number, 0 or more",
      (value) => Number.isInteger(value) && Number(value) >= 0,
      ["Contains", "Items", "Length", "Properties"].flatMap((what) => [`min${what}`, `max${what}`])
    ]
  ]
const shapeOf = new Map(
  shapes.flatMap(([expected, fits, keywords]) =>
    keywords.map((key) => [key, { expected, fits }] as const)
  )
)

/** Where a schema departs from the 2020-12 meta-schema, or refers to something it does not hold. */
export const invalidities = (
  root: JsonObject,
  options: { readonly allowItemsList: boolean }
): ReadonlyArray<string> => {
  const all = subschemas(root)
  const anchors = new Set(
    all
      .map(({ schema }) => schema.$anchor)
      .filter(Predicate.isString)
      .map((name) => `#${name}`)
  )
  // An inner `$id` moves the base of references, and this check does not follow that.
  const checksRefs = !all.some(({ schema }) => schema !== root && "$id" in schema)
  return all.flatMap(({ schema, path }) =>
    Object.entries(schema).flatMap(([key, value]) => {
      if (key === "items" && options.allowItemsList && isSchemaList(value)) return []
      const shape = shapeOf.get(key)
      if (shape && !shape.fits(value)) return [`${path}/${key} is not ${shape.expected}`]
      if (key !== "$ref" || !checksRefs || !Predicate.isString(value)) return []
      const ref =
        Predicate.isString(root.$id) && value.startsWith(root.$id)
          ? value.slice(root.$id.length) || "#"
          : value
      return anchors.has(ref) || isSchema(resolveRef(root, ref))
        ? []
        : [`${path}/$ref points at nothing in the schema (${value})`]
    })
  )
}

const finding = findingsOf(rules)
const maxSchemaBytes = 5000
const unions = ["anyOf", "oneOf", "allOf"]

/** One finding that names all the places, or none when there are none. */
const listing = (id: keyof typeof rules, label: string, places: ReadonlyArray<string>) =>
  places.length === 0 ? [] : [finding(id, `${label}: ${someOf(places)}`)]

const branches = (schema: JsonObject): ReadonlyArray<JsonObject> =>
  unions.flatMap((key) =>
    Array.isArray(schema[key]) ? schema[key].filter(Predicate.isObject) : []
  )

const propertiesOf = (schema: JsonObject) =>
  Predicate.isObject(schema.properties) ? Object.entries(schema.properties) : []

const hasType = (schema: JsonObject, type: string) => [schema.type].flat().includes(type)

const isUntyped = (schema: JsonObject) =>
  !["type", "enum", "const", "$ref", ...unions].some((key) => key in schema)

const isNanUnion = (schema: JsonObject) =>
  branches(schema).some((branch) => hasType(branch, "number")) &&
  branches(schema).some((branch) => Array.isArray(branch.enum) && branch.enum.includes("NaN"))

const isClosed = (schema: JsonObject) =>
  schema.additionalProperties === false || schema.unevaluatedProperties === false

/** Below the root, an object is free-form on purpose when it lists no keys or allows others. */
const isOpen = ({ schema, keyword }: Subschema) =>
  !isClosed(schema) &&
  (keyword === "" ||
    (keyword !== "allOf" &&
      hasType(schema, "object") &&
      propertiesOf(schema).length > 0 &&
      !("additionalProperties" in schema)))

export const hasText = (value: unknown): value is string =>
  Predicate.isString(value) && value.trim() !== ""

/** An optional or shared schema keeps its description in a branch or behind its reference. */
const isDescribed = (schema: unknown, root: JsonObject): boolean =>
  Predicate.isObject(schema) &&
  [dereference(schema, root), ...members(schema, root)].some((each) => hasText(each.description))

/** A group, or a list of groups, needs no description of its own if each of its fields has one. */
const isExplained = (schema: unknown, root: JsonObject): boolean => {
  if (isDescribed(schema, root)) return true
  if (!Predicate.isObject(schema)) return false
  const fields = propertiesOf(Predicate.isObject(schema.items) ? schema.items : schema)
  return fields.length > 0 && fields.every(([, field]) => isExplained(field, root))
}

const isStructured = (schema: unknown): boolean =>
  Predicate.isObject(schema) && ("properties" in schema || "items" in schema)

const rootOf = (schema: unknown) =>
  schema === undefined
    ? "is missing"
    : Predicate.isObject(schema)
      ? `has the root type ${someOf([JSON.stringify(schema.type) ?? "(none)"])}`
      : "is not an object"

/** A client finds the value of an `x-mcp-header` by following `properties` alone. */
const faultyHeaders = (all: ReadonlyArray<Subschema>): ReadonlyArray<string> => {
  const annotated = all.filter(({ schema }) => "x-mcp-header" in schema)
  const names = annotated.map(({ schema }) => String(schema["x-mcp-header"]).toLowerCase())
  const isSound = ({ path, schema: { type, "x-mcp-header": name } }: Subschema, index: number) =>
    Predicate.isString(name) &&
    /^[\w!#$%&'*+.^`|~-]+$/.test(name) &&
    names.indexOf(name.toLowerCase()) === index &&
    /^#(\/properties\/[^/]*)+$/.test(path) &&
    (type === "string" || type === "integer" || type === "boolean")
  return annotated.filter((each, index) => !isSound(each, index)).map(({ path }) => path)
}

/** An abridged schema leaves out needless descriptions, and that its inner objects are closed. */
export const checkInput = (
  input: unknown,
  expected: "closed" | "open" | "any",
  isAbridged = false
): ReadonlyArray<Finding> => {
  if (!Predicate.isObject(input) || input.type !== "object") {
    return [finding("input-root-not-object", `inputSchema ${rootOf(input)}`)]
  }
  const all = subschemas(input)
  const where = (test: (each: Subschema) => boolean) =>
    all.filter(test).map(({ path }) => (path === "#" ? "the root" : path))
  const parameters = (test: (name: string, schema: unknown) => boolean) =>
    propertiesOf(input)
      .filter(([name, schema]) => test(name, schema))
      .map(([name]) => JSON.stringify(name))
  const bytes = Buffer.byteLength(JSON.stringify(input))
  // A branch of a union may only narrow a property that its parent has typed.
  const untyped = all
    .filter(({ schema }) => hasType(schema, "object"))
    .flatMap(({ schema, path }) =>
      propertiesOf(schema)
        .filter(([, value]) => value === true || (Predicate.isObject(value) && isUntyped(value)))
        .map(([name]) => `${path}/properties/${name}`)
    )
  return [
    ...listing("schema-invalid", "inputSchema", invalidities(input, { allowItemsList: false })),
    ...listing(
      "input-root-union",
      "At the root of inputSchema",
      unions.filter((key) => key in input)
    ),
    ...listing(
      "parameter-name-invalid",
      "Parameters",
      parameters((name) => !/^[\w.-]{1,64}$/.test(name))
    ),
    ...listing(
      "array-without-items",
      "No `items`",
      where(({ schema }) => hasType(schema, "array") && !schema.items)
    ),
    ...listing("header-annotation-invalid", "`x-mcp-header` at", faultyHeaders(all)),
    ...listing("property-untyped", "No `type`", untyped),
    ...listing(
      "nan-union",
      'A number or "NaN"',
      where(({ schema }) => isNanUnion(schema))
    ),
    ...listing(
      "input-open",
      "Unknown keys are allowed",
      expected === "closed" ? where((it) => isOpen(it) && !(isAbridged && it.keyword !== "")) : []
    ),
    ...listing(
      "input-closed",
      "Unknown keys are refused",
      expected === "open" && isClosed(input) ? ["the root"] : []
    ),
    ...listing(
      "schema-dialect-declared",
      "inputSchema declares",
      Predicate.isString(input.$schema) ? [input.$schema] : []
    ),
    ...listing(
      "parameter-description-missing",
      "No description",
      // The name `body` says all that a description of a request's body would.
      parameters(
        (name, schema) =>
          !isAbridged && !isExplained(schema, input) && !(name === "body" && isStructured(schema))
      )
    ),
    ...(bytes > maxSchemaBytes
      ? [finding("schema-oversized", `inputSchema is ${bytes} bytes`)]
      : [])
  ]
}

export const checkOutput = (output: unknown, objectRooted: boolean): ReadonlyArray<Finding> => {
  if (!Predicate.isObject(output))
    return [finding("schema-invalid", `outputSchema ${rootOf(output)}`)]
  // Clients validate results under the declared draft, where `items` may still be a list.
  const allowItemsList = Predicate.isString(output.$schema) && !output.$schema.includes("2020-12")
  return [
    ...(objectRooted && output.type !== "object"
      ? [finding("output-root-not-object", `outputSchema ${rootOf(output)}`)]
      : []),
    ...listing("schema-invalid", "outputSchema", invalidities(output, { allowItemsList }))
  ]
}
