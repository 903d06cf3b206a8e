import fc from "fast-check"
import { describe, expect, it } from "vitest"
import { printSchemas } from "../../src/schema/print.ts"
import { awkwardText, compile } from "./support.ts"

const object = (properties: object, extra?: object) => ({ type: "object", properties, ...extra })
const ref = (name: string) => ({ $ref: `#/$defs/${name}` })
const servedField = (field: object) => {
  const { schema } = compile(object({ field })).served()
  return (schema.properties as { field: unknown }).field
}

describe("the served schema", () => {
  it.each([
    { type: "string", minLength: 10, maxLength: 20, pattern: "^a+$", default: "aaaaaaaaaa" },
    { type: "string", format: "email", minLength: 3, examples: ["a@b.c"] },
    { type: "string", format: "date", default: "2024-02-29" },
    { type: "string", format: "date-time" },
    { type: "string", format: "uri", pattern: "^https://" },
    { type: "string", format: "uuid" },
    { type: "string", enum: ["a", "b"], default: "b" },
    { type: "number", exclusiveMinimum: 0, maximum: 1, multipleOf: 0.25, default: 0.5 },
    { type: "number", format: "double" },
    { type: "integer", format: "int32", minimum: 1, maximum: 9, default: 3 },
    { type: "boolean", default: false },
    { type: "array", items: { type: "string" }, minItems: 1, maxItems: 3, uniqueItems: true },
    { anyOf: [{ type: "string" }, { type: "null" }], default: null },
    { type: "object", additionalProperties: { type: "boolean" }, maxProperties: 2 },
    object({ a: { type: "boolean", default: true } }, { additionalProperties: false, default: {} }),
    { default: { a: [1] } }
  ])("keeps every keyword of %j", (keywords) => {
    const field = { ...keywords, title: "Title", description: "Words" }
    expect(servedField(field)).toEqual(field)
  })

  it("keeps any text as it is", () => {
    fc.assert(
      fc.property(awkwardText, (text) => {
        const field = { type: "string", description: text, enum: [text, "b"], default: text }
        const { schema } = compile(object({ [text]: field })).served()
        expect(schema.properties).toEqual({ [text]: field })
      }),
      { seed: 1 }
    )
  })

  it("drops defaults and examples that the schema refuses", () => {
    const field = { type: "string", maxLength: 2, default: 5, examples: ["ok", "too long", null] }
    expect(servedField(field)).toEqual({ type: "string", maxLength: 2, examples: ["ok"] })
  })

  it("gives every array its items", () => {
    const pair = { type: "array", prefixItems: [{ type: "string" }], items: false }
    expect(servedField({ type: "array" })).toHaveProperty("items")
    expect(servedField(pair)).toMatchObject({ items: {}, maxItems: 1 })
  })
})

describe("objects", () => {
  const a = object({ a: { type: "string" } })
  const b = object({ b: { type: "string" } })

  it("closes them after allOf is merged, unless they ask to be open", () => {
    const merged = compile({ allOf: [ref("A"), b], $defs: { A: a } })
    expect(merged.decodes({ a: "", b: "" })).toBe(true)
    expect(merged.decodes({ c: "" })).toBe(false)
    expect(compile({ ...a, additionalProperties: true }).decode({ c: 1 })).toEqual({ c: 1 })
    expect(compile({ type: "object" }).decode({ c: 1 })).toEqual({ c: 1 })
  })

  it("lets a value use the keys of two anyOf alternatives, or of a dropped keyword", () => {
    expect(compile({ anyOf: [a, b] }).decodes({ a: "", b: "" })).toBe(true)
    expect(compile({ ...a, dependentSchemas: { a: b } }).decodes({ a: "", b: "" })).toBe(true)
  })

  it("fills defaults at every level, or only advertises them", () => {
    const inner = object({ n: { type: "integer", default: 1 } })
    const schema = object(
      { inner, unit: ref("Unit") },
      {
        additionalProperties: true,
        $defs: { Unit: { enum: ["c", "f"], default: "c" } }
      }
    )
    expect(compile(schema).decode({ inner: {} })).toEqual({ inner: { n: 1 }, unit: "c" })
    expect(compile(schema, { fillDefaults: false }).decode({ inner: {} })).toEqual({ inner: {} })
  })

  it("can leave out read-only properties", () => {
    const schema = object({ id: { readOnly: true }, name: {} }, { required: ["id", "name"] })
    const { printed, decodes } = compile(schema, { omitReadOnly: true })
    expect(printed.keys).toEqual(["name"])
    expect(decodes({ name: 1 })).toBe(true)
  })

  it("treats __proto__ as a key", () => {
    const schema = JSON.parse(
      '{"properties":{"__proto__":{"type":"string"}},"required":["__proto__"]}'
    )
    const { decodes, printed } = compile(schema)
    expect(decodes(printed.sample())).toBe(true)
    expect(decodes({})).toBe(false)
  })
})

describe("definitions", () => {
  it("prints a shared one once, under a free name", () => {
    const document = {
      $defs: { "pet-tag": object({ a: {} }), Schema: { type: "string" }, Unused: {} }
    }
    const roots = [ref("pet-tag"), object({ tag: ref("pet-tag"), text: ref("Schema") })]
    const { schemas, definitions } = printSchemas(
      roots.map((schema) => ({ schema })),
      { document }
    )
    expect(definitions.map(({ name }) => name).sort()).toEqual(["PetTag", "SchemaSchema"])
    expect(schemas.map(({ uses }) => uses)).toEqual([["PetTag"], ["PetTag", "SchemaSchema"]])
  })

  it("follows recursion to the root", () => {
    const { decodes } = compile(object({ next: { $ref: "#" }, n: { type: "integer" } }))
    expect(decodes({ next: { next: { n: 1 } } })).toBe(true)
    expect(decodes({ next: { next: { n: "1" } } })).toBe(false)
  })

  it("reports one that is missing or defined by itself", () => {
    const $defs = { Loop: { anyOf: [ref("Loop"), { type: "string" }] } }
    const { loosened, decodes } = compile(object({ a: ref("Gone"), b: ref("Loop") }, { $defs }))
    expect(loosened.map(({ at, keyword }) => `${at} ${keyword}`)).toEqual([
      "#/properties/a $ref",
      "#/$defs/Loop recursion"
    ])
    expect(decodes({ a: 1, b: 1 })).toBe(true)
  })

  const chain = (length: number, link: (next: object) => object) => ({
    ...ref("D0"),
    $defs: Object.fromEntries(
      Array.from({ length: length + 1 }, (_, i) => [
        `D${i}`,
        i < length ? link(ref(`D${i + 1}`)) : object({ z: {} })
      ])
    )
  })

  it.each([
    ["shared twice", chain(3000, (next) => object({ a: next, b: next }))],
    ["inherited", chain(1000, (next) => ({ allOf: [next, object({ a: {} })] }))],
    [
      "merged twice",
      chain(60, (next) =>
        object({ a: { ...next, required: ["a"] }, b: { ...next, required: ["b"] } })
      )
    ],
    [
      "multiplied",
      chain(40, (next) => ({ ...next, anyOf: [{ required: ["a"] }, { required: ["b"] }] }))
    ]
  ])("stays small for a long chain that is %s", (_, schema) => {
    const { schemas, definitions } = printSchemas([{ schema }])
    expect([...schemas, ...definitions].map(({ code }) => code).join("").length).toBeLessThan(
      5_000_000
    )
  })
})

it("reads older spellings", () => {
  const { decodes } = compile({
    type: "integer",
    minimum: 1,
    exclusiveMinimum: true,
    nullable: true
  })
  expect([null, 1, 2].map(decodes)).toEqual([true, false, true])
  const pair = compile({ type: "array", items: [{ type: "string" }], additionalItems: false })
  expect([["a"], [1], ["a", "b"]].map(pair.decodes)).toEqual([true, false, false])
  const escaped = compile({ type: "string", pattern: "^a\\-\\_$" })
  expect(["a-_", "a"].map(escaped.decodes)).toEqual([true, false])
})

it.each([
  { type: "string", pattern: "^[A-Z]{2}-\\d{4}$" },
  { type: "string", minLength: 30 },
  { type: "integer", exclusiveMaximum: -7, multipleOf: 5 },
  { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 0.1 },
  { type: "array", items: { type: "string", format: "uuid" }, minItems: 3, uniqueItems: true },
  { type: "object", minProperties: 2 },
  object({ children: { type: "array", items: { $ref: "#" } } }, { required: ["children"] })
])("finds a sample for %j", (schema) => {
  const { printed, decodes } = compile(schema)
  expect(decodes(printed.sample())).toBe(true)
})

it("checks a value once against a definition that many unions share", () => {
  const chain = Array.from({ length: 40 }, (_, n) => [
    `D${n}`,
    { oneOf: [ref(`D${n + 1}`), ref(`D${n + 1}`)] }
  ])
  const $defs = { ...Object.fromEntries(chain), D40: { type: "string" } }
  const { accepts } = printSchemas([{ schema: object({ a: ref("D0") }, { $defs }) }]).schemas[0]!
  expect([accepts({ a: "" }), accepts({ a: 1 })]).toEqual([true, false])
})

describe("a pattern that backtracks", () => {
  it.each([
    "^(a|a)*$",
    "^(\\w+\\s?)*$",
    "^(a?){40}a{40}$",
    "^.*.*.*x$",
    "\\s+$",
    "^a|\\s+$",
    "^(a*)\\1$",
    `^${"a?".repeat(30)}a{30}$`,
    "^(?:a{1,9}){9}$"
  ])("is checked under a time limit: %s", (pattern) =>
    expect(compile({ type: "string", pattern }).source).toContain("Format.matches")
  )

  // The time limit costs a tenth of a millisecond for each text, and ids come in long lists.
  it.each(["^(0|[1-9][0-9]*)$", "^(?:top|bottom|after:\\d+)$", "^-?\\d+$", "png|jpe?g"])(
    "is told from one that cannot: %s",
    (pattern) => expect(compile({ type: "string", pattern }).source).not.toContain("Format.matches")
  )

  it("stalls neither the printing of a default nor a call, and still checks other texts", async () => {
    const [pattern, slow] = ["^(\\w|\\d)+$", `${"1".repeat(80)}!`]
    const { decode, decodes, printed } = compile(
      object({
        list: { type: "array", items: { type: "string", pattern } },
        other: { type: "string", pattern, default: slow }
      })
    )
    expect(printed.code).not.toContain("withDecodingDefault")
    expect(() => decode({ list: Array(500).fill(slow) })).toThrow("took too long")
    await Promise.resolve()
    expect([decodes({ list: ["ab1"] }), decodes({ list: ["a b"] })]).toEqual([true, false])
  })
})
