import { Effect } from "effect"
import * as fc from "fast-check"
import { expect, it } from "vitest"
import { parseArguments } from "../../src/call/arguments.ts"

const schema = {
  type: "object",
  properties: {
    text: { anyOf: [{ type: "string" }, { type: "null" }] },
    count: { type: "integer" },
    ratio: { anyOf: [{ type: "number" }, { type: "string", enum: ["NaN"] }] },
    loud: { type: "boolean" },
    level: { enum: [1, "2"] },
    ids: { type: "array", items: { type: "integer" } },
    tags: { type: "array", items: { type: "string" } },
    address: { $ref: "#/$defs/Address" },
    "a.b": { type: "integer" },
    limits: { type: "object", additionalProperties: { type: "number" } },
    any: {}
  },
  $defs: {
    Address: { type: "object", properties: { zip: { type: "string" }, floor: { type: "integer" } } }
  }
}
const parse = (pairs: Array<string>, json?: string) =>
  Effect.runSync(parseArguments(pairs, json, schema))

it.each([
  [["text=007", "count=007"], { text: "007", count: 7 }],
  [["text=a=b", "ratio=.5", "loud=True"], { text: "a=b", ratio: 0.5, loud: true }],
  [["text=", "count=-3", "level=1"], { text: "", count: -3, level: 1 }],
  [["level=2", "a.b=1"], { level: "2", "a.b": 1 }],
  [["ids=1", "ids=[2,3]", "tags=5", "tags=a,b"], { ids: [1, 2, 3], tags: ["5", "a,b"] }],
  [["address.zip=01234", "address.floor=2"], { address: { zip: "01234", floor: 2 } }],
  [['address={"zip":"1"}', "limits.cpu=2"], { address: { zip: "1" }, limits: { cpu: 2 } }],
  [['any={"a":1}'], { any: { a: 1 } }],
  [["any=hello"], { any: "hello" }]
])("types %j", (pairs, expected) => {
  expect(parse(pairs)).toEqual(expected)
})

it("puts pairs on top of --args, which is sent as it is", () => {
  expect(parse(["count=2"], '{"count":1,"other":null}')).toEqual({ count: 2, other: null })
  expect(() => parse([], "[]")).toThrow("--args is not a JSON object")
})

it.each([
  ["count=many", 'count must be of type integer, not "many"'],
  ["count=", "count must be of type integer"],
  ["count=9007199254740993", "count must be of type integer"],
  ["ids=x", "ids must be of type integer"],
  ["address.street=x", 'There is no parameter "address.street"'],
  ["__proto__.polluted=1", 'There is no parameter "__proto__"'],
  ["ids.0=1", 'ids is an array, so it has no field "0"'],
  ["oops", '"oops" is not key=value']
])("refuses %s", (pair, message) => {
  expect(() => parse([pair])).toThrow(message)
})

it("passes any text and any number through unchanged", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.integer(), (text, count) => {
      expect(parse([`text=${text}`, `count=${count}`])).toEqual({ text, count })
    }),
    { seed: 1 }
  )
})
