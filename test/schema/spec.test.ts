import { Effect } from "effect"
import fc from "fast-check"
import { expect, it } from "vitest"
import { fromText } from "../../src/kit/ToolInputSchema.ts"
import { members, record } from "../../src/kit/internal/json.ts"
import { checkInput } from "../../src/kit/testing/audit/schemas.ts"
import { parseSpecs } from "../../src/schema/spec.ts"
import { awkwardText, compile } from "./support.ts"

const parse = (...specs: Array<string>) => Effect.runSync(parseSpecs(specs))
const refusal = (...specs: Array<string>) => Effect.runSync(Effect.flip(parseSpecs(specs)))
const list = (items: object) => ({ type: "array", items })
const string = { type: "string" }

it.each([
  ["a", string, true],
  ["a City to look up", { ...string, description: "City to look up" }, true],
  ["a .env file", { ...string, description: ".env file" }, true],
  ["a:int=10 Most results", { type: "integer", default: 10, description: "Most results" }, false],
  [" a ? : INTEGER = -3  Most ", { type: "integer", default: -3, description: "Most" }, false],
  ["a:float?", { type: "number" }, false],
  ["a:Bool=TRUE", { type: "boolean", default: true }, false],
  ["a?:enum(metric,imperial)", { ...string, enum: ["metric", "imperial"] }, false],
  [
    "a:ENUM ( New York | 'x,y' ) = \"new york\"",
    { ...string, enum: ["New York", "x,y"], default: "New York" },
    false
  ],
  [
    "a:string [ ] [] [optional] list",
    { ...list(list(string)), description: "[optional] list" },
    true
  ],
  ["a:string[]=[]", { ...list(string), default: [] }, false],
  ["a:string[]=x,y Tags", { ...list(string), default: ["x", "y"], description: "Tags" }, false],
  ["a:string[]=[x, 'y z']", { ...list(string), default: ["x", "y z"] }, false],
  ["a:int[]=[1, 2]", { ...list({ type: "integer" }), default: [1, 2] }, false],
  [
    'a:json={"b": "}"} Any',
    { anyOf: expect.any(Array), default: { b: "}" }, description: "Any" },
    false
  ],
  ['a=""', { ...string, default: "" }, false],
  ["a=007", { ...string, default: "007" }, false],
  [
    "a:url=https://example.com/?q=1",
    { ...string, format: "uri", default: "https://example.com/?q=1" },
    false
  ],
  ["a:int(1..100)=20", { type: "integer", minimum: 1, maximum: 100, default: 20 }, false],
  ["a:number ( -0.5 .. 1e3 )?", { type: "number", minimum: -0.5, maximum: 1000 }, false],
  ["a:string(1..) (or b)", { ...string, minLength: 1, description: "(or b)" }, true],
  ["a:string (or b)", { ...string, description: "(or b)" }, true],
  [
    "a:string(..8)[](1..3)",
    { ...list({ ...string, maxLength: 8 }), minItems: 1, maxItems: 3 },
    true
  ],
  ["a:Date-Time", { ...string, format: "date-time" }, true]
])("reads %j", (spec, field, isRequired) => {
  const { properties, required } = parse(spec)
  expect(properties).toEqual({ a: field })
  expect(required).toEqual(isRequired ? ["a"] : undefined)
})

it("nests, and requires a group only when one of its fields is required", () => {
  const { decode, decodes } = compile(
    parse("to.zip", "to .floor?:int", "page.size:int=5", "from?.zip")
  )
  expect(decode({ to: { zip: "1" } })).toEqual({ to: { zip: "1" }, page: { size: 5 } })
  expect(decodes({})).toBe(false)
  expect(decodes({ to: { zip: "1" }, from: {} })).toBe(false)
})

it("serves json with types that the audit accepts, and still reads typed text as JSON", () => {
  const { schema } = compile(parse("a:json Anything")).served()
  expect(checkInput(schema, "any")).toEqual([])
  const choices = members(record(schema.properties)["a"], schema)
  expect(['{"b":1}', "5", "hi"].map((text) => fromText(text, choices))).toEqual([{ b: 1 }, 5, "hi"])
})

it("reads [] before a dot as a list of objects, whose fields do not make it optional", () => {
  const { decode, decodes } = compile(
    parse("page.hits[].path?", "page.hits [ ].rank:int=1", "a?[].b", "c[]?.d[].e")
  )
  expect(decode({ page: { hits: [{}] } })).toEqual({ page: { hits: [{ rank: 1 }] } })
  expect(decodes({ page: { hits: [] }, a: [{ b: "" }], c: [{ d: [{ e: "" }] }] })).toBe(true)
  for (const wrong of [{}, { page: {} }, { page: { hits: {} } }, { page: { hits: [] }, a: [{}] }])
    expect(decodes(wrong)).toBe(false)
  expect(refusal("a[].b", "a.c").message).toContain('"a" is already declared with []')
  expect(refusal("a[]").message).toContain("a:string[] for a list of values")
  expect(refusal("a[] .b c").message).toContain("expected the name of a field")
})

it.each([
  ["", 1, "expected a name"],
  ["a:strng", 3, '"strng" is not a type'],
  ["a:", 3, "expected a type"],
  ["a:int=ten", 7, "not of the declared type"],
  ["a:int=1.5", 7, "not of the declared type"],
  ["a:date=2023-02-30", 8, "not of the declared type"],
  ["a:enum(x,y)=z", 13, "not of the declared type"],
  ["a:int(1..5)=6", 13, "outside its bounds"],
  ["a:int(5..1)", 6, "lower bound is above"],
  ["a:int(0.5..)", 6, "safe integers"],
  ["a:int(..)", 6, "expected a number"],
  ["a:string(80)", 9, "expected bounds"],
  ["a:string(-1..)", 9, "cannot be negative"],
  ["a:date(1..2)", 7, "only a number, a text or a list"],
  ["a:url(..5)", 6, "no example"],
  ["a:enum(x", 9, 'expected "," or ")"'],
  ["a:enum()", 8, "expected a value"],
  ['a="x', 3, "never closed"],
  ["a:json={b:1}", 8, "not valid JSON"],
  ["a:int[", 6, 'unexpected "["'],
  ["a..b", 3, "expected a name"],
  ["größe", 3, 'unexpected "ö"'],
  ["__proto__", 1, "built-in member"],
  ["a.constructor", 3, "built-in member"],
  ["x".repeat(65), 1, "over 64"]
])("refuses %j with the position and the grammar", (spec, position, reason) => {
  const { message, fix } = refusal(spec)
  expect(message).toContain(`at character ${position}: `)
  expect(message).toContain(reason)
  expect(fix).toContain("name[?][:type][=default] [description]")
})

it("refuses a name that is declared twice", () => {
  for (const specs of [
    ["a", "a:int"],
    ["a", "a.b"],
    ["a.b", "a"]
  ]) {
    expect(refusal(...specs).message).toContain('"a" is already declared')
  }
})

it("reads back any description and quoted default, however it is spaced", () => {
  const gap = fc.constantFrom("", " ", "\t ")
  fc.assert(
    fc.property(awkwardText, awkwardText, gap, (description, value, _) => {
      const spec = `${_}a${_}?${_}:${_}string${_}=${_}${JSON.stringify(value)} ${description}`
      expect(parse(spec).properties).toEqual({ a: { ...string, description, default: value } })
    }),
    { seed: 1 }
  )
})

it("answers any text with a schema that works or a refusal", () => {
  const token = fc.constantFrom(
    ..."?:=.,|()[]{}\"' \\1a",
    ":int",
    ":json",
    ":enum(",
    "[]",
    "1e999",
    "(2..3)",
    ".."
  )
  fc.assert(
    fc.property(fc.array(token), (tokens) => {
      const schema = Effect.runSync(
        Effect.orElseSucceed(parseSpecs([`a${tokens.join("")}`]), () => parse("a"))
      )
      const { decodes, printed } = compile(schema)
      expect(decodes(printed.sample())).toBe(true)
    }),
    { seed: 1, numRuns: 500 }
  )
})
