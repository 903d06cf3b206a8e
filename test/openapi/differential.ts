/** Compares the generated input schemas with Ajv's reading of the description itself. */
import { readFileSync } from "node:fs"
import { Ajv2020 } from "ajv/dist/2020.js"
import { JsonPointer, Predicate, Result, Schema } from "effect"
import { expect } from "vitest"
import { parse } from "yaml"
import { list, record } from "../../src/kit/internal/json.ts"
import { follow, type JsonObject } from "../../src/openapi/references.ts"
import { evaluateInputs, load } from "./support.ts"

/** The few spellings of OpenAPI that Ajv does not read, for a request. */
const forAjv = (_: string, node: unknown): unknown => {
  if (!Predicate.isObject(node)) return node
  const {
    enum: members,
    exclusiveMinimum,
    minimum,
    pattern,
    properties,
    required,
    type,
    $ref
  } = node
  const isAsked = (key: unknown) => record(record(properties)[String(key)]).readOnly !== true
  const schema = {
    ...node,
    ...(Predicate.isString($ref) && { $ref: $ref.replace(/[{}]/g, encodeURIComponent) }),
    ...(Predicate.isBoolean(exclusiveMinimum) && {
      exclusiveMinimum: exclusiveMinimum ? minimum : undefined
    }),
    ...(Predicate.isBoolean(node.exclusiveMaximum) && {
      exclusiveMaximum: node.exclusiveMaximum ? node.maximum : undefined
    }),
    ...(Array.isArray(required) && { required: required.filter(isAsked) }),
    ...(Array.isArray(members) && members.length === 0 && { enum: undefined }),
    ...(Predicate.isString(pattern) &&
      Result.isFailure(Result.try(() => new RegExp(pattern, "u"))) && { pattern: undefined }),
    ...(type === undefined && { nullable: undefined })
  }
  // Ajv reads `nullable` only beside `type`. Authors also put it beside `allOf`, and mean it.
  return type === undefined && node.nullable === true
    ? { anyOf: [{ type: "null" }, schema] }
    : schema
}

/** Values that mostly fit a schema, and now and then do not. They hold listed keys only. */
const valueMaker = (document: unknown) => {
  let seed = 1
  const chance = () => (seed = (seed * 48271) % 2147483647) / 2147483647
  const pick = <A>(all: ReadonlyArray<A>) => all[Math.floor(chance() * all.length)]
  // Larger integers are refused on purpose: JSON has already rounded them.
  const isExact = (bound: unknown): bound is number =>
    Predicate.isNumber(bound) && Math.abs(bound) < Number.MAX_SAFE_INTEGER
  const near = (...bounds: Array<unknown>) =>
    pick(bounds.filter(isExact))! + pick([0, 0, 0, 0, 0, 0, 1, -1])!

  const make = (node: unknown, depth: number): unknown => {
    const schema = follow(document, node) ?? {}
    if (depth > 6 || chance() < 0.03) return pick([null, 1.5, "a", true, []])
    if ("const" in schema) return schema.const
    if (list(schema.enum).length > 0) return pick(list(schema.enum))
    const branches = list(schema.oneOf ?? schema.anyOf)
    const parts = [...list(schema.allOf), ...(branches.length > 0 ? [pick(branches)] : [])].map(
      (part) => make(part, depth + 1)
    )
    if (!parts.every(Predicate.isObject)) return parts.find((part) => !Predicate.isObject(part))
    switch (pick([schema.type].flat())) {
      case "null":
        return null
      case "boolean":
        return chance() < 0.5
      case "integer":
      case "number":
        return near(schema.minimum, schema.maximum, 1)
      case "string":
        return pick(["1", "a", "😀"])!.repeat(
          Math.max(0, Math.min(5000, near(schema.minLength, schema.maxLength, 2)))
        )
      case "array":
        return Array.from({ length: Math.max(0, near(schema.minItems, 1)) }, () =>
          make(schema.items, depth + 1)
        )
    }
    const fields = Object.entries(record(schema.properties))
      .filter(([, field]) => follow(document, field)?.readOnly !== true)
      .filter(([key]) => chance() < (list(schema.required).includes(key) ? 0.97 : 0.3))
      .map(([key, field]) => [key, make(field, depth + 1)])
    return Object.assign(Object.fromEntries(fields), ...parts)
  }
  return (schema: unknown) => make(schema, 0)
}

/** Where the description has the schema of each parameter and JSON body. */
const originals = (document: JsonObject, path: string, method: string) => {
  const item = record(record(document.paths)[path])
  const operation = record(item[method.toLowerCase()])
  const parameters = [...list(item.parameters), ...list(operation.parameters)].map(
    (each) => follow(document, each) ?? {}
  )
  const content = record(follow(document, operation.requestBody)?.content)
  return {
    parameter: (place: string, name: string) =>
      parameters.findLast((each) => each.in === place && each.name === name)?.schema,
    body: (mediaType: unknown) => record(content[String(mediaType ?? "application/json")]).schema
  }
}

export const readPlainly = (file: string): JsonObject => {
  const text = readFileSync(file, "utf8")
  return file.endsWith(".json") ? JSON.parse(text) : parse(text)
}

export const compareWithAjv = async (
  file: string,
  runs: number
): Promise<{ valid: number; invalid: number }> => {
  const document: JsonObject = JSON.parse(JSON.stringify(readPlainly(file), forAjv))
  const api = await load(file)
  const calls = api.operations.flatMap(({ call, id, path }) =>
    Result.isSuccess(call) ? [{ name: id, path, call: call.success }] : []
  )
  const { loosened, roots } = evaluateInputs(api, calls)

  const cases = calls.flatMap(({ call, name: id, path }, index) => {
    const original = originals(document, path, call.method)
    const inputs = call.inputs
      .filter(({ fallback }) => fallback === undefined)
      .map((input) => ({
        name: input.name,
        schema: original.parameter(input.in, input.wireName)
      }))
    const body =
      call.body?.encoder === "json" && !call.body.parts
        ? [{ name: "body", schema: original.body(call.body.options[0]) }]
        : []
    return [...inputs, ...body]
      .filter(({ schema }) => schema !== undefined)
      .map(({ name, schema }) => ({ id, name, schema, ours: roots[index]!.fields[name]! }))
  })
  const ajv = new Ajv2020({
    strict: false,
    validateFormats: false,
    validateSchema: false,
    code: { optimize: false }
  })
  ajv.addSchema({ ...document, cases: cases.map(({ schema }) => schema) }, "api")

  const valueFor = valueMaker(document)
  const verdicts = { valid: 0, invalid: 0 }
  for (const [index, { id, name, ours, schema }] of cases.entries()) {
    const validate = ajv.getSchema(`api${JsonPointer.formatUriFragment(["cases", String(index)])}`)!
    const decode = Schema.decodeUnknownResult(Schema.toCodecJson(ours), {
      onExcessProperty: "error"
    })
    const isLoosened = loosened.some(({ at }) => at.startsWith("#") || at.startsWith(`${id}/`))
    for (let run = 0; run < runs; run++) {
      const value = valueFor(schema)
      const isValid = validate(value)
      if (!isValid && isLoosened) continue
      verdicts[isValid ? "valid" : "invalid"]++
      expect(
        Result.isSuccess(decode(value)),
        `${id} ${name}: ${JSON.stringify(value).slice(0, 500)}`
      ).toBe(isValid)
    }
  }
  return verdicts
}
