import { Ajv2020 } from "ajv/dist/2020.js"
import * as fc from "fast-check"
import { expect, it } from "vitest"
import { breakingChanges } from "../../src/verify/schemaChanges.ts"

const string = { type: "string" }
const object = (properties: object, required: Array<string> = []) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false
})
const tree = (leaf: object) => ({
  $ref: "#/$defs/T",
  $defs: { T: object({ leaf, children: { type: "array", items: { $ref: "#/$defs/T" } } }) }
})

it.each([
  [object({}), object({ a: string }, ["a"]), "parameter a is now required"],
  [object({ a: string }), object({}), "parameter a was removed"],
  [
    object({ a: { type: "number" } }),
    object({ a: { type: "integer" } }),
    "parameter a no longer accepts any number"
  ],
  [
    object({ a: { enum: ["x", "y"] } }),
    object({ a: { const: "x" } }),
    'parameter a no longer accepts "y"'
  ],
  [
    object({ a: { type: "array", items: string } }),
    object({ a: { type: "array", items: { ...string, maxLength: 3 } } }),
    "parameter a[] changed its maxLength from none to 3"
  ],
  [{ type: "object" }, object({}), "the input no longer accepts unknown keys"],
  [tree({ type: ["string", "null"] }), tree(string), "parameter leaf no longer accepts any null"]
])("names a narrowed input: %#", (before, after, message) => {
  expect(breakingChanges("input", before, after)).toContain(message)
})

it.each([
  [object({}), object({ a: string })],
  [
    object({ a: string }, ["a"]),
    object({ a: { anyOf: [string, { type: "null" }], description: "New" } })
  ],
  [object({ a: { type: "string", enum: ["x"] } }), object({ a: string })],
  [object({ a: string }), { ...object({ a: { $ref: "#/$defs/A" } }), $defs: { A: string } }],
  [tree(string), tree({ type: ["string", "null"] })]
])("accepts a widened or rewritten input: %#", (before, after) => {
  expect(breakingChanges("input", before, after)).toEqual([])
})

it("reads results the other way round", () => {
  const before = object({ a: string, b: string, c: { enum: [1] } }, ["a", "b"])
  expect(breakingChanges("output", before, object({ b: string, c: { enum: [1, 2] } }))).toEqual([
    "result field a was removed",
    "result field b may now be missing",
    "result field c may now be 2"
  ])
  expect(
    breakingChanges(
      "output",
      before,
      object({ ...before.properties, d: string }, ["a", "b", "c", "d"])
    )
  ).toEqual([])
})

it("never calls a change compatible when Ajv refuses a value that it used to accept", () => {
  const { schema } = fc.letrec<{ schema: object }>((tie) => ({
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(
        {},
        string,
        { ...string, minLength: 2 },
        { type: "integer" },
        { type: "number", maximum: 1 },
        { enum: ["a", 2] },
        { type: ["string", "null"] }
      ),
      tie("schema").map((items) => ({ type: "array", items })),
      fc.tuple(tie("schema"), tie("schema")).map((anyOf) => ({ anyOf })),
      fc.tuple(tie("schema"), fc.subarray(["a"])).map(([a, required]) => object({ a }, required))
    )
  }))
  const plain = [null, "a", "abc", 1, 2, 0.5, true, {}, []]
  const values = [...plain, ...plain.flatMap((value) => [[value], { a: value }])]
  const ajv = new Ajv2020({ strict: false })
  let compatible = 0
  fc.assert(
    fc.property(schema, schema, (before, after) => {
      expect(breakingChanges("input", before, structuredClone(before))).toEqual([])
      if (breakingChanges("input", before, after).length > 0) return
      compatible++
      expect(
        values.filter((value) => ajv.validate(before, value) && !ajv.validate(after, value))
      ).toEqual([])
    }),
    { seed: 1, numRuns: 1000 }
  )
  expect(compatible).toBeGreaterThan(50)
})
