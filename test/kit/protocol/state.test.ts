import { expect, it } from "@effect/vitest"
import { Effect, Option, Schema } from "effect"
import { McpSchema } from "effect/ai"
import { Base64Url } from "effect/encoding"
import { TestClock } from "effect/testing"
import { McpAsk, McpPrompt } from "#kit"
import { digestOf } from "../../../src/kit/internal/rounds.ts"
import { accept, asking, Name, replica } from "./support.ts"

const [OLD, NEW] = ["o".repeat(32), "n".repeat(32)]
const SHARED = { MCP_STATE_SECRET: OLD }
const YES = { sure: accept({ confirm: true }) }

let quotes = 0
const buy = Effect.tap(
  McpAsk.remember(
    "price",
    Schema.String,
    Effect.sync(() => `price-${++quotes}`)
  ),
  McpAsk.confirm("Buy?", { key: "sure" })
)
const byHand = Effect.flatMap(Effect.serviceOption(McpSchema.McpRequestContext), (request) => {
  const { requestState } = Option.getOrThrow(request)
  return requestState
    ? Effect.succeed(requestState)
    : Effect.fail(new McpSchema.InputRequired({ requestState: "mine" }))
})
const items = {
  tools: {
    buy: asking("buy", buy),
    other: asking("other", buy),
    byHand: asking("by_hand", byHand),
    names: asking(
      "names",
      Effect.replicateEffect(
        Effect.map(McpAsk.elicit("Who?", Name, { key: "who" }), Option.getOrThrow),
        2
      )
    )
  },
  prompts: { buy: McpPrompt.make({ name: "buy", content: () => buy }) }
}

type Send = Effect.Success<ReturnType<typeof replica>>

const start = (send: Send, params: object = { name: "buy" }) =>
  Effect.map(send("tools/call", { ...params }), ({ result }): string => result.requestState)

const finish = (send: Send, requestState: string) =>
  send("tools/call", { name: "buy", requestState, inputResponses: YES })

it.live("answers are valid on another replica, with no setting", () =>
  Effect.gen(function* () {
    const [a, b, c] = yield* Effect.all([replica(items), replica(items), replica(items)])
    const second = yield* start(b, {
      name: "names",
      requestState: yield* start(a, { name: "names" }),
      inputResponses: { who: accept({ name: "Ann" }) }
    })
    const inputResponses = { "who.2": accept({ name: "Bo" }), who: accept({ name: "Changed" }) }
    const { result } = yield* c("tools/call", {
      name: "names",
      requestState: second,
      inputResponses
    })

    expect(result.structuredContent.got).toEqual([{ name: "Ann" }, { name: "Bo" }])
  })
)

it.live(
  "what is remembered is hidden from the client, and opens wherever its secret is listed",
  () =>
    Effect.gen(function* () {
      const state = yield* start(yield* replica(items, SHARED))
      const price = `price-${quotes}`
      const rotated = yield* finish(
        yield* replica(items, { MCP_STATE_SECRET: ` ${NEW} , ${OLD}` }),
        state
      )
      const retired = yield* finish(yield* replica(items, { MCP_STATE_SECRET: NEW }), state)

      expect(Buffer.from(state, "base64url").toString() + state).not.toContain("price")
      expect(rotated.result.structuredContent.got).toBe(price)
      expect(retired.error.code).toBe(-32602)
    })
)

it.live("without a secret, what is remembered opens only in its own process", () =>
  Effect.gen(function* () {
    const [a, b] = yield* Effect.all([replica(items), replica(items)])
    const state = yield* start(a)

    expect((yield* finish(a, state)).result.structuredContent.got).toBe(`price-${quotes}`)
    expect((yield* finish(b, state)).error.message).toContain("MCP_STATE_SECRET")
  })
)

it.live("a serverless host refuses to remember without a secret, and says which", () =>
  Effect.gen(function* () {
    const send = yield* replica(items, { MCP_SERVERLESS: "true" })

    expect((yield* send("tools/call", { name: "buy" })).error.message).toContain("MCP_STATE_SECRET")
    expect(yield* start(send, { name: "names" })).toBeTypeOf("string")
  })
)

it.live("the key that needs no secret cannot vouch for what is remembered", () =>
  Effect.gen(function* () {
    const binding = yield* digestOf(["ann", "tools/call", "by_hand", {}])
    const sealWithoutSecret = (own?: string) =>
      Effect.promise(async () => {
        const material = await crypto.subtle.digest("SHA-256", Buffer.from("requestState "))
        const key = await crypto.subtle.importKey("raw", material, "AES-GCM", false, ["encrypt"])
        const iv = new Uint8Array(12)
        const plain = JSON.stringify({ expiresAt: 9e15, asked: {}, answers: {}, own })
        const cipher = { name: "AES-GCM", iv, additionalData: Buffer.from(binding) }
        return Base64Url.encode(
          Buffer.concat([
            iv,
            Buffer.from(await crypto.subtle.encrypt(cipher, key, Buffer.from(plain)))
          ])
        )
      })
    const codeOf = (send: Send, own?: string) =>
      Effect.flatMap(sealWithoutSecret(own), (requestState) =>
        send("tools/call", { name: "by_hand", requestState })
      ).pipe(Effect.map(({ error }) => error?.code))

    expect(yield* codeOf(yield* replica(items))).toBeUndefined()
    expect(yield* codeOf(yield* replica(items), "mine")).toBe(-32602)
    expect(yield* codeOf(yield* replica(items, SHARED))).toBe(-32602)
  })
)

it.live("earlier answers are the client's word: with a secret too, it may give others", () =>
  Effect.gen(function* () {
    const send = yield* replica(items, SHARED)
    const inputResponses = { who: accept({ name: "Changed" }), "who.2": accept({ name: "Bo" }) }
    const { result } = yield* send("tools/call", { name: "names", inputResponses })

    expect(result.structuredContent.got).toEqual([{ name: "Changed" }, { name: "Bo" }])
  })
)

it.live("without a secret, an answer cannot be swapped under what was remembered of it", () =>
  Effect.gen(function* () {
    const quote = Effect.gen(function* () {
      const { name } = Option.getOrThrow(yield* McpAsk.elicit("Who?", Name, { key: "who" }))
      const quoted = yield* McpAsk.remember("quoted", Schema.String, Effect.succeed(name))
      yield* McpAsk.confirm("Buy?", { key: "sure" })
      return [name, quoted]
    })
    const send = yield* replica({ tools: { buy: asking("buy", quote) } })
    const who = (name: string) => ({ who: accept({ name }) })
    const requestState = yield* start(send, { name: "buy", inputResponses: who("Ann") })
    const inputResponses = { ...YES, ...who("Changed") }
    const { result } = yield* send("tools/call", { name: "buy", requestState, inputResponses })

    expect(result.structuredContent.got).toEqual(["Ann", "Ann"])
  })
)

it.live("a handler's own requestState is sealed on the way out, and comes back as it was", () =>
  Effect.gen(function* () {
    const send = yield* replica(items, SHARED)
    const requestState = yield* start(send, { name: "by_hand" })

    expect(
      (yield* send("tools/call", { name: "by_hand", requestState })).result.structuredContent.got
    ).toBe("mine")
    expect((yield* send("tools/call", { name: "by_hand", requestState: "mine" })).error.code).toBe(
      -32602
    )
  })
)

it.live.each([{}, SHARED])("a changed state, caller or request is refused, with %j", (env) =>
  Effect.gen(function* () {
    const send = yield* replica(items, env)
    const requestState = yield* start(send, { name: "buy", arguments: { a: 1, b: 2 } })
    const good = { name: "buy", arguments: { b: 2, a: 1 }, requestState, inputResponses: YES }
    const flipped = (at: number) =>
      requestState.slice(0, at) +
      (requestState[at] === "A" ? "B" : "A") +
      requestState.slice(at + 1)
    const states = [0, 20, requestState.length - 1]
      .map(flipped)
      .concat(`${requestState}=`, requestState.slice(4), "", "{}")
    const refused = yield* Effect.all([
      ...states.map((changed) => send("tools/call", { ...good, requestState: changed })),
      send("tools/call", good, { id: "bo" }),
      send("tools/call", { ...good, name: "other" }),
      send("tools/call", { ...good, arguments: { a: 1, b: 3 } }),
      send("prompts/get", { name: "buy", requestState: yield* start(send), inputResponses: YES })
    ])

    expect(refused.map(({ error }) => error?.code)).toEqual(refused.map(() => -32602))
    expect((yield* send("tools/call", good)).result.isError).toBe(false)
  })
)

it.effect("a state expires, however often it is renewed", () =>
  Effect.gen(function* () {
    const send = yield* replica(items, { ...SHARED, MCP_STATE_TTL: "60" })
    const first = yield* start(send)
    yield* TestClock.adjust("59 seconds")
    const renewed = yield* start(send, { name: "buy", requestState: first })
    expect((yield* finish(send, renewed)).result.isError).toBe(false)
    yield* TestClock.adjust("2 seconds")

    expect((yield* finish(send, renewed)).error.message).toContain("has expired")
  })
)

it.live.each([
  ["MCP_STATE_SECRET", "short"],
  ["MCP_STATE_TTL", "10m"],
  ["MCP_STATE_TTL", "0"]
] as const)("%j stops the start", ([name, value]) =>
  Effect.gen(function* () {
    expect(yield* Effect.flip(replica(items, { [name]: value }))).toMatchObject({
      message: expect.stringContaining(`The setting ${name} is not valid`)
    })
  })
)
