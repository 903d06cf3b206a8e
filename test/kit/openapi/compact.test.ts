import { describe, expect, it } from "@effect/vitest"
import { Ajv2020 } from "ajv/dist/2020.js"
import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import * as fc from "fast-check"
import { McpToolkit } from "#kit"
import { compact, Digits } from "#kit/openapi"
import { ToolSearch } from "#kit/search"
import { McpToolAudit } from "#kit/testing"
import { checkInput } from "../../../src/kit/testing/audit/schemas.ts"
import { fold } from "../../../src/kit/openapi/listing/fold.ts"
import { shorten } from "../../../src/kit/openapi/listing/shorten.ts"
import { plainText, withoutEchoes, withoutRepeat } from "../../../src/kit/openapi/listing/texts.ts"
import { serve } from "../serve.ts"

const serving = (fields: Schema.Struct.Fields, extensions = {}) => {
  const tool = Tool.make("t", {
    description: "Do a Thing\n\nDoes [the thing](/docs/it).\n",
    parameters: Schema.Struct(fields as Record<string, Schema.Codec<unknown>>)
  }).annotate(McpToolkit.Listing, compact)
  return serve({ tools: { t: McpToolkit.handler(tool, () => Effect.void) }, extensions })
}

interface Listed {
  readonly description: string
  readonly required: ReadonlyArray<string>
  readonly properties: Record<"body" | "old" | "page_id" | "zone" | "containers" | "p59", Listed>
  readonly items: Listed
}

const listed = (fields: Schema.Struct.Fields) =>
  Effect.gen(function* () {
    const [tool] = yield* (yield* serving(fields)).listTools
    return tool as unknown as { description: string; inputSchema: Listed }
  })

const findingsOf = (tool: object) => McpToolAudit.check([tool]).map(({ id }) => id)

const bytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value))

const many = (count: number, prefix: string, schema: Schema.Top) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`${prefix}${n}`, Schema.optionalKey(schema)])
  )

const wordy = Schema.String.annotate({
  description: `Ein Wert für 値. ${"More words. ".repeat(40)}`
})

describe("a small schema", () => {
  it.live("loses its long-winded forms and nothing else", () =>
    Effect.gen(function* () {
      const tool = yield* listed({
        id: Schema.Union([Schema.Int, Digits]),
        note: Schema.NullOr(Schema.String.check(Schema.isMaxCodePoints(9))),
        kind: Schema.Union([
          Schema.Literal(1).annotate({ title: "TEXT" }),
          Schema.Literal(2).annotate({ title: "VOICE" })
        ]).annotate({ description: "See [kinds](https://a.example/k_(1)), or a[0](b)." }),
        title: Schema.String.annotate({ title: "Title", examples: ["Rex"] }),
        owner: Schema.optionalKey(
          Schema.Struct({
            userName: Schema.String.annotate({ description: "User name." })
          }).annotate({ description: "Who." })
        ),
        filter: Schema.String.annotate({ examples: ["age gt 3", "age lt 3"] })
      })
      expect(tool.description).toBe("Does the thing.\n(note: at most 9 characters)")
      expect(tool.inputSchema).toEqual({
        type: "object",
        properties: {
          id: { type: ["integer", "string"] },
          note: { type: ["string", "null"], maxLength: 9 },
          kind: {
            type: "integer",
            enum: [1, 2],
            description: "See kinds, or a[0](b).\n1 = TEXT; 2 = VOICE"
          },
          title: { type: "string" },
          owner: {
            type: "object",
            properties: { userName: { type: "string" } },
            required: ["userName"],
            description: "Who."
          },
          filter: { type: "string", examples: ["age gt 3"] }
        },
        required: ["id", "note", "kind", "title", "filter"],
        additionalProperties: false
      })
    })
  )

  it.live("says a limit once, and drops a text that repeats a name", () =>
    Effect.gen(function* () {
      const upTo50 = Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 50 }))
      const tool = yield* listed({
        limit: upTo50.annotate({ description: "Default: `20`. Min: 1. Max: 50.", default: 20 }),
        depth: upTo50.annotate({ description: "Min: 1. Max: 500. Defaults to 2.5", default: 2 }),
        since: Schema.String.annotate({ description: "The first date.", format: "date" }),
        page_size: upTo50.annotate({ description: "The size of a page" }),
        page_id: Schema.String.annotate({ description: "The ID of the page" }),
        row: Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 3 })),
        draft: Schema.Boolean.annotate({ default: false }),
        owner_id: Schema.String.annotate({ format: "uuid" }),
        nonce: Schema.String.annotate({ format: "uuid" }),
        body: Schema.Struct({
          userId: Schema.String.annotate({ description: "Identifier for a user" })
        }).annotate({ description: "The request body." })
      })
      expect(tool.description).toBe(
        "Does the thing.\n(depth: 1 to 50, default 2; since: date; page_size: 1 to 50; nonce: uuid)"
      )
      expect(tool.inputSchema.properties).toMatchObject({
        page_size: { maximum: 50 },
        row: { enum: [1, 2, 3] },
        draft: { default: false }
      })
      const { body, page_id } = tool.inputSchema.properties
      expect(JSON.stringify([body, page_id])).not.toContain("description")
      expect(findingsOf(tool)).toEqual([])
      expect(findingsOf({ ...tool, _meta: {} })).toEqual([
        "input-open",
        "parameter-description-missing"
      ])
    })
  )

  it.live("folds what is deprecated, and still checks it and every inner key", () =>
    Effect.gen(function* () {
      const old = Schema.Struct({ text: Schema.String }).annotate({
        description: "Deprecated. It sets a text. Use `note` instead."
      })
      const fields = { old: Schema.optionalKey(old), note: Schema.Struct({ text: Schema.String }) }
      expect((yield* listed(fields)).inputSchema.properties.old).toEqual({
        type: "object",
        description: "Deprecated. Use `note` instead."
      })
      const client = yield* serving(fields)
      const { text } = yield* client.callTool("t", { old: {}, note: { text: "a", txet: "b" } })
      expect(text).toContain("txet")
      expect(text).toMatch(/The schema of old is: .*"required":\["text"\]/)
    })
  )
})

it.each([
  ["Get a square\n\nRetrieves the requested square.", "Get a square"],
  ["Get a square\n\nRetrieves an empty one.", "Get a square\n\nRetrieves an empty one."],
  ["Get a square\n\nGet an empty square.", "Get an empty square."]
])("keeps of %j what is said once", (description, kept) => {
  expect(withoutRepeat("t", description)).toBe(kept)
})

it.each([
  ["Acme-Version", "The Acme API version", ""],
  ["order_id", "The ID of the order to ship. It must be paid.", "It must be paid."],
  ["timeout", "The timeout (in seconds)", "in seconds"],
  ["hook_url", "A hook URL that is called at the end", "is called at the end"],
  ["limit", "The number of items to return. At most 50.", "At most 50."],
  ["cursor", "If supplied, this returns the page after the cursor.", ""],
  ["size", "Possible values are `s` or `m`. In EU sizes.", "In EU sizes."]
])("shortens the description of %s", (key, description, kept) => {
  const values = key === "size" && { enum: ["s", "m"] }
  expect(withoutEchoes({ description, ...values }, key, "ship_order")).toBe(kept)
})

it.each([
  ["key", "The API key"],
  ["id", "The ID of the order"],
  ["order", "The ID of the order"],
  ["order_id", "The ID of the order or of its invoice"],
  ["order_id", "The order ID to ship to."],
  ["team", "The team that the order is shared with"],
  ["cursor", "The next_cursor of the previous page."],
  ["tags", "Finds the orders with any of these\ntags."],
  ["size", "Allowed values for children are `s`."],
  ["size", "Sizes. Of the size:\n\n`s` is small"]
])("keeps what the description of %s adds", (key, description) => {
  expect(withoutEchoes({ description, enum: ["s", "m"] }, key, "ship_order")).toBe(description)
})

it("drops a sentence that only points to a page", () => {
  const text = "Use **one** of [these](a), as in **/*.ts. See [the guide](b) for more details."
  expect(plainText(text)).toBe("Use one of these, as in **/*.ts.")
})

describe("a large schema", () => {
  const Probe = Schema.Struct({
    port: Schema.Int.check(Schema.isGreaterThan(0)).annotate({ description: "Where it listens." })
  })
  const Container = Schema.Struct({
    image: Schema.String,
    probe: Schema.optionalKey(Probe),
    ...many(150, "setting", wordy)
  })
  const zones = Array.from({ length: 900 }, (_, n) => `Zone/${n}`)
  const fields = {
    namespace: wordy,
    zone: Schema.optionalKey(Schema.Literals(zones)),
    body: Schema.Struct({ name: Schema.String, containers: Schema.Array(Container) })
  }
  const call = (body: object, rest?: object) =>
    Effect.flatMap(serving(fields), (client) =>
      client.callTool("t", { namespace: "a", body: { name: "b", ...body }, ...rest })
    )

  it.live("keeps its parameters and requirements, and describes what is folded", () =>
    Effect.gen(function* () {
      const { description, inputSchema } = yield* listed(fields)
      const { body, zone } = inputSchema.properties
      expect(bytes(inputSchema)).toBeLessThan(5000)
      expect(description).toContain("abridged")
      expect(inputSchema.required).toEqual(["namespace", "body"])
      expect(body.required).toEqual(["name", "containers"])
      expect(body.properties.containers.items).toEqual({
        type: "object",
        description: expect.stringMatching(/^Requires image\. Optional: probe, setting0, .* more/)
      })
      expect(zone.description).toMatch(/^One of "Zone\/0", .* more\.$/)
      expect(checkInput(inputSchema, "closed", true)).toEqual([])
    })
  )

  it.live("still checks a folded part, and shows it in the refusal", () =>
    Effect.gen(function* () {
      const good = { image: "a", probe: { port: 1 } }
      expect((yield* call({ containers: [good] }, { zone: "Zone/899" })).isError).toBeFalsy()

      const { text } = yield* call({ containers: [good, { image: "a", probe: { port: 0 } }] })
      const [, shown = ""] = /The schema of body.containers\[1\].probe is: (.*)/.exec(text) ?? []
      expect(JSON.parse(shown)).toMatchObject({
        properties: { port: { exclusiveMinimum: 0, description: "Where it listens." } },
        required: ["port"]
      })

      const misspelt = yield* call({ containers: [{ imgae: "a" }, { imgae: "b" }] })
      expect(misspelt.text.match(/The schema of \S+/g)).toEqual([
        "The schema of body.containers[0]"
      ])
      expect(misspelt.text.length).toBeLessThan(11_000)
    })
  )

  it.live("is whole in describe_tool", () =>
    Effect.gen(function* () {
      const client = yield* serving(fields, { search: ToolSearch.extension() })
      const { text } = yield* client.callTool("describe_tool", { name: "t" })
      expect(JSON.parse(text).inputSchema.properties.zone.enum).toEqual(zones)
      expect(text).not.toContain("abridged")
    })
  )

  it.live("adds no schema to a refusal that the list already explains", () =>
    Effect.gen(function* () {
      const { text } = yield* call({ name: 1, containers: [] })
      expect(text).toBe("Invalid arguments.\nbody.name: Expected string")
    })
  )

  it.live("cuts descriptions before it gives up a parameter", () =>
    Effect.gen(function* () {
      const { inputSchema } = yield* listed(many(60, "p", wordy))
      expect(bytes(inputSchema)).toBeLessThan(5000)
      expect(Object.keys(inputSchema.properties)).toHaveLength(60)
      expect(inputSchema.properties.p59.description).toMatch(/^Ein Wert für 値\./)
    })
  )

  it.live("gives up types, those of texts first, where only the names fit", () =>
    Effect.gen(function* () {
      const fields = { ...many(200, "parameter_", wordy), count: Schema.Int }
      const { inputSchema } = yield* listed(fields)
      expect(bytes(inputSchema)).toBeLessThan(5000)
      expect(Object.keys(inputSchema.properties)).toEqual(Object.keys(fields))
      expect(inputSchema).toMatchObject({
        properties: { parameter_0: { type: "string" }, count: { type: "integer" } },
        required: ["count"]
      })
    })
  )

  it.live("keeps the required fields of a body that has too many to list", () =>
    Effect.gen(function* () {
      const body = Schema.Struct({ ...many(400, "field", wordy), id: Schema.Int })
      const { inputSchema } = yield* listed({ body })
      expect(bytes(inputSchema)).toBeLessThan(5000)
      expect(inputSchema.properties.body).toMatchObject({
        properties: { id: { type: "integer" } },
        required: ["id"],
        additionalProperties: true
      })
    })
  )
})

it("never lists a schema that refuses a value which the tool takes", () => {
  const values = [null, true, 0, 1.5, 7, "", "a", "12", [], [1], ["a"], {}, { a: 1 }, { b: "a" }]
  const { schema } = fc.letrec<{ schema: object }>((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        { type: "null" },
        { type: "string", maxLength: 1 },
        { type: "string", pattern: "^-?\\d+$" },
        { type: "integer", minimum: 1 },
        { type: "number", enum: [0], title: "ZERO" },
        { type: "number", enum: [1.5] },
        { type: "string", enum: ["a"] },
        { type: "boolean" },
        { $ref: "#/$defs/Tree" },
        {}
      ),
      fc.record({ anyOf: fc.array(tie("schema"), { minLength: 1, maxLength: 3 }) }),
      fc.record({ oneOf: fc.array(tie("schema"), { minLength: 1, maxLength: 3 }) }),
      fc.record({ type: fc.constant("array"), items: tie("schema") }),
      fc.record({
        type: fc.constant("object"),
        properties: fc.record({ a: tie("schema"), b: tie("schema") }),
        required: fc.subarray(["a", "b"]),
        additionalProperties: fc.boolean()
      })
    )
  }))
  const Tree = { anyOf: [{ type: "integer" }, { type: "array", items: { $ref: "#/$defs/Tree" } }] }
  const inputs = values.flatMap((value) => [value, [value], { a: value }, { a: value, b: value }])
  const ajv = new Ajv2020({ strict: false, validateSchema: false })
  fc.assert(
    fc.property(schema, fc.integer({ min: 0, max: 400 }), (p, maxBytes) => {
      const whole = { type: "object", properties: { p }, $defs: { Tree } }
      const short = shorten(whole)
      const [takes, ...others] = [whole, short, fold(short, maxBytes)].map((it) => ajv.compile(it))
      for (const input of inputs.filter((input) => takes!({ p: input }))) {
        expect(others.map((other) => other({ p: input }))).toEqual([true, true])
      }
    }),
    { seed: 19, numRuns: 80 }
  )
})
