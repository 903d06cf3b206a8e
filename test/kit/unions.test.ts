import { describe, expect, it } from "@effect/vitest"
import { Ajv2020 } from "ajv/dist/2020.js"
import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import fc from "fast-check"
import { McpToolkit } from "#kit"
import { type McpConnection, McpToolAudit } from "#kit/testing"
import { literals, members } from "../../src/kit/internal/json.ts"
import { serve } from "./serve.ts"

const serving = Effect.fnUntraced(function* (tool: Tool.Any) {
  const handler = McpToolkit.handler(tool, () => Effect.succeed("ran"))
  const client = yield* serve({ tools: { handler: handler as never } })
  const reply = (args: McpConnection.Fields) =>
    Effect.map(client.callTool("t", args), ({ text }) => text.replace("Invalid arguments.\n", ""))
  return { reply, tools: yield* client.listTools }
})

const raw = (parameters: Record<string, unknown>) =>
  serving(Tool.dynamic("t", { description: "A tool", parameters }))

describe("a fault in a union's member is the only one named", () => {
  const Add = Schema.Struct({ action: Schema.Literal("add"), text: Schema.String })
  const Open = Schema.Struct({ action: Schema.Literals(["open", "close"]), id: Schema.Int })
  const Move = Schema.Struct({ action: Schema.Literals(["up", "down"]), by: Schema.Int })
  const Tagged = Schema.Union([Add, Open, Move])
  const Nested = Schema.Struct({ steps: Schema.Array(Schema.NullOr(Tagged)) })
  const Untagged = Schema.Union([
    Schema.Struct({ text: Schema.String }),
    Schema.Struct({ id: Schema.Int, mode: Schema.Literals(["fast", "slow"]) })
  ])
  const actions = 'action: Expected "add" | "open" | "close" | "up" | "down"'

  it.live.each([
    [Tagged, { action: "add", text: "a", z: 1 }, 'Unknown key "z". Accepted: action, text.'],
    [Tagged, { action: "up", by: 1, z: 1 }, 'Unknown key "z". Accepted: action, by.'],
    [Tagged, { action: "up", id: 1 }, 'Unknown key "id". Accepted: action, by.\nby: Missing key'],
    [Tagged, { action: "up", by: [] }, "by: Expected number"],
    [Tagged, { action: "drop", text: "a" }, actions],
    [Tagged, { text: "a" }, actions],
    [
      Nested,
      { steps: [null, { action: "close", id: 1, z: 1 }] },
      'Unknown key "z" in steps[1]. Accepted: action, id.'
    ],
    [Untagged, { text: "a", z: 1 }, 'Unknown key "z". Accepted: text, id, mode.'],
    [Untagged, { id: 1, mode: "fst" }, 'mode: Expected "fast" | "slow"']
  ] as const)("case %#", ([parameters, args, expected]) =>
    Effect.gen(function* () {
      const { reply } = yield* serving(Tool.make("t", { parameters, success: Schema.String }))
      expect(yield* reply(args)).toBe(expected)
    })
  )
})

describe("a raw JSON Schema", () => {
  const properties = {
    id: { type: "string", description: "The id" },
    email: { type: "string", description: "The address" }
  }
  const either = (extra = {}) => [
    { ...extra, required: ["id"] },
    { ...extra, required: ["email"] }
  ]
  const base = { type: "object", properties, additionalProperties: false }

  it.live.each([
    { ...base, anyOf: either() },
    { ...base, anyOf: either({ type: "object" }) },
    { ...base, oneOf: either() },
    { ...base, allOf: [{ anyOf: either() }] },
    { $ref: "#/$defs/User", anyOf: either(), $defs: { User: base } },
    { type: "object", allOf: [{ properties }], oneOf: either(), unevaluatedProperties: false }
  ])("keeps the properties that stand beside its union: %#", (parameters) =>
    Effect.gen(function* () {
      const { reply, tools } = yield* raw(parameters)

      expect(tools[0]?.["inputSchema"]).toMatchObject({
        ...base,
        required: [],
        description: "Give one of:\n{ id, email? }\n{ id?, email }"
      })
      expect(McpToolAudit.check(tools)).toEqual([])
      expect(yield* reply({ email: "a", id: null })).toBe("ran")
      expect(yield* reply({ id: "a", z: 1 })).toBe('Unknown key "z". Accepted: id, email.')
      expect(yield* reply({})).toBe("id: Missing key")
    })
  )

  it.live("may have patterns that Unicode mode refuses, at any depth", () =>
    Effect.gen(function* () {
      const keyed = (pattern: string) => ({
        type: "object",
        patternProperties: { [pattern]: { type: "string" } },
        additionalProperties: false
      })
      const { reply } = yield* raw({
        ...keyed("^[\\w-.]+$"),
        properties: { letters: keyed("^\\p{L}+$"), python: keyed("(?P<x>a)") }
      })

      expect(yield* reply({ "a-b.c": "x", letters: { é: "x" }, python: { a: "x" } })).toBe("ran")
      expect(yield* reply({ "a b": "x" })).toContain('Unknown key "a b"')
      expect(yield* reply({ letters: { 1: "x" } })).toContain('Unknown key "1" in letters')
    })
  )
})

describe("the members of a schema", () => {
  it("accept together what ajv accepts of the whole", () => {
    const key = fc.constantFrom("a", "b")
    const { schema } = fc.letrec<{ schema: object }>((tie) => {
      const parts = fc.array(tie("schema"), { minLength: 1, maxLength: 2 })
      const leaf = fc.oneof(
        fc.record({ type: fc.subarray(["object", "string", "number", "null"], { minLength: 1 }) }),
        fc.record({ type: fc.constant("integer") }),
        fc.record({ required: fc.uniqueArray(key) }),
        key.map((name) => ({ properties: { [name]: { type: "string" } } })),
        fc.record({ enum: fc.subarray([1, "x", null], { minLength: 1 }) }),
        fc.constant({ $ref: "#/$defs/Text" })
      )
      const whole = fc.oneof(fc.record({ anyOf: parts }), fc.record({ allOf: parts }))
      const beside = fc.tuple(leaf, whole).map(([a, b]) => ({ ...a, ...b }))
      return { schema: fc.oneof({ maxDepth: 3 }, leaf, beside) }
    })
    const ajv = new Ajv2020({ strict: false, validateSchema: false })
    const values = [1, 1.5, "x", "y", null, {}, { a: "x" }, { a: 1, b: "x" }]
    fc.assert(
      fc.property(schema, (body) => {
        const root = { ...body, $defs: { Text: { type: ["string", "null"] } } }
        const anyOf = members(root, root).filter((it) => literals(it)?.length !== 0)
        const [whole, opened] = [root, anyOf.length > 0 && { anyOf }].map((it) => ajv.compile(it))
        expect(values.map((value) => opened!(value))).toEqual(values.map((value) => whole!(value)))
      }),
      { seed: 1, numRuns: 80 }
    )
  })

  it("are bounded where unions multiply, and end at a schema that holds itself", () => {
    const pair = { anyOf: [{ required: ["a"] }, { required: ["b"] }] }
    expect(members({ allOf: Array(20).fill(pair) }, {})).toHaveLength(5000)
    const root = { anyOf: [{ $ref: "#" }, { type: "string" }] }
    expect(members(root, root)).toEqual([{ type: "string" }])
  })
})
