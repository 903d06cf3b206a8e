import { describe, expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { McpSchema, Tool } from "effect/ai"
import { McpToolkit } from "#kit"
import { describeLimits } from "../../src/kit/internal/presentation.ts"
import { serve } from "./serve.ts"

describe("a result that is no object", () => {
  const returning = (success: Schema.Top, value: unknown) =>
    Effect.flatMap(
      serve({
        tools: { t: McpToolkit.handler(Tool.make("t", { success }), () => Effect.succeed(value)) }
      }),
      (client) => client.callTool("t")
    )

  it.live.each([[["a"]], [0], [false], [null], ["90210"], ['{"a":1}']])(
    "%j is also sent under `result`",
    ([value]) =>
      Effect.gen(function* () {
        expect(yield* returning(Schema.Json, value)).toMatchObject({
          text: typeof value === "string" ? value : JSON.stringify(value),
          structuredContent: { result: value }
        })
      })
  )

  it.live("is wrapped in a handler's own content only when that is one text", () =>
    Effect.gen(function* () {
      const text = { type: "text", text: "42" } as const
      const built = (...content: Array<typeof text>) =>
        returning(McpSchema.CallToolResult, new McpSchema.CallToolResult({ content }))

      expect((yield* built(text)).structuredContent).toEqual({ result: "42" })
      const object = { type: "text", text: '{"a":1}' } as never
      expect(yield* built(object)).not.toHaveProperty("structuredContent")
      const several = yield* built(text, text)
      expect(several).not.toHaveProperty("structuredContent")
      expect(several.text).toBe("Result:\n42\n42")
    })
  )
})

describe("quoted JSON", () => {
  const key = Schema.optionalKey
  const parameters = Schema.Union([
    Schema.Struct({
      kind: Schema.Literal("typed"),
      value: key(Schema.Finite),
      flag: key(Schema.NullOr(Schema.Boolean)),
      list: key(Schema.Array(Schema.String)),
      group: key(Schema.Struct({ size: Schema.Int, name: key(Schema.String) })),
      either: key(Schema.Union([Schema.String, Schema.Int])),
      any: key(Schema.Json)
    }),
    Schema.Struct({ kind: Schema.Literal("text"), value: Schema.String })
  ])
  const echo = McpToolkit.handler(
    Tool.make("echo", { parameters, success: Schema.Unknown }),
    Effect.succeed
  )
  const call = (input: object) =>
    Effect.flatMap(serve({ tools: { echo } }), (client) =>
      client.callTool("echo", { kind: "typed", ...input })
    )

  it.live.each([
    [
      { value: "10", flag: "true", list: '["1"]' },
      { value: 10, flag: true, list: ["1"] }
    ],
    [
      { value: "-1.5e2", flag: "null" },
      { value: -150, flag: null }
    ],
    [{ group: '{"size":"3","name":"4"}' }, { group: { size: 3, name: "4" } }],
    [
      { either: "10", any: "[1]" },
      { either: "10", any: "[1]" }
    ],
    [
      { kind: "text", value: "10" },
      { kind: "text", value: "10" }
    ]
  ])("%j is read by the schema's types", ([input = {}, read]) =>
    Effect.gen(function* () {
      expect((yield* call(input)).structuredContent).toEqual({ kind: "typed", ...read })
    })
  )

  it.live.each([
    [{ value: "007" }, "value: "],
    [{ value: "1e999" }, "value: "],
    [{ value: "9007199254740993" }, "value: "],
    [{ flag: "1" }, "flag: "],
    [{ list: "[a]" }, "list: "],
    [{ group: '{"size":1,"colour":2}' }, 'Unknown key "colour" in group']
  ] as const)("%j is refused", ([input, message]) =>
    Effect.gen(function* () {
      expect(yield* call(input)).toMatchObject({
        isError: true,
        text: expect.stringContaining(message)
      })
    })
  )
})

it.live("the key that Gemini CLI adds is dropped, unless the tool declares it", () =>
  Effect.gen(function* () {
    const parameters = Schema.Struct({ wait_for_previous: Schema.Boolean })
    const own = Tool.make("own", { parameters, success: parameters })
    const client = yield* serve({
      tools: {
        bare: McpToolkit.handler(Tool.make("bare"), () => Effect.void),
        own: McpToolkit.handler(own, Effect.succeed)
      }
    })
    const input = { wait_for_previous: true }

    expect(yield* client.callTool("bare", input)).toMatchObject({ isError: false })
    expect(yield* client.callTool("own", input)).toMatchObject({ structuredContent: input })
  })
)

describe("a tool's description", () => {
  it.live("repeats defaults, bounds and formats, and leaves the schema alone", () =>
    Effect.gen(function* () {
      const parameters = Schema.Struct({
        query: Schema.NonEmptyString,
        limit: Schema.optional(
          Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 50 })).annotate({ default: 10 })
        ),
        lines: Schema.Array(
          Schema.Struct({ price: Schema.Finite.check(Schema.isGreaterThan(0)) })
        ).check(Schema.isMaxLength(3)),
        day: Schema.String.annotate({ format: "date", description: "The day" })
      })
      const tool = Tool.make("t", { description: "Search.", parameters })
      const client = yield* serve({ tools: { t: McpToolkit.handler(tool, () => Effect.void) } })

      expect((yield* client.listTools)[0]).toMatchObject({
        description:
          "Search.\n(limit: 1 to 50, default 10; lines: at most 3 items; day: date; lines[].price: over 0)",
        inputSchema: { properties: { day: { description: "The day" } } }
      })
    })
  )

  it("stays short for a recursive schema, and within what Claude Code reads", () => {
    const schema = { properties: { n: { minimum: 1 }, a: { $ref: "#" }, b: { $ref: "#" } } }
    expect(describeLimits("", schema).length).toBeLessThan(610)
    expect(describeLimits("x".repeat(4090), schema)).toHaveLength(4090)
  })
})
