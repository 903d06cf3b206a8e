/** What belongs to a caller stays theirs when another tenant or issuer has the same id. */
import { describe, expect, it } from "@effect/vitest"
import { Context, Effect, Layer, Schema } from "effect"
import { Tool } from "effect/ai"
import { Caller, McpToolkit, ToolClient } from "#kit"
import { Repository } from "#kit/database"
import { EventHub, McpEvent } from "#kit/events"
import { EventWatch } from "#kit/events/testing"
import { HttpHarness } from "#kit/http/testing"
import { PageStore, Paging, readMore } from "#kit/paging"
import { idOf } from "../../../src/kit/webhooks/Subscription.ts"
import { serverOf } from "../serve.ts"
import { gated, hasNoEngine, on, withTasks } from "../tasks/support.ts"
import { serve } from "../webhooks/support.ts"

const user = (claims?: object, id = "42") =>
  ({ id, scopes: [], claims: claims && { ...claims } }) as Caller["Service"]
const ada = user({ iss: "https://a.example", org_id: "acme", exp: 4e9 })
const adaLater = user({ ...ada.claims, exp: 5e9 })
const namesakes = [
  user({ ...ada.claims, org_id: "other" }),
  user({ ...ada.claims, iss: "https://b.example" }),
  user(),
  user(undefined, Caller.ownerOf(ada))
]

describe("an event", () => {
  const description = "A row changed."
  const changed = McpEvent.make("changed", { description })
  const news = McpEvent.make("news", { description, broadcast: true })
  const colleague = user(ada.claims, "43")
  class Rows extends Context.Service<Rows, {}>()("Rows") {
    static readonly layer = Layer.merge(Layer.succeed(Rows, {}), Repository.privateEvents)
  }

  const hearers = (event: typeof changed, services: {}, to?: string, publisher = ada) =>
    Effect.gen(function* () {
      const all = [adaLater, colleague, Caller.local, user(ada.claims, "local"), ...namesakes]
      const watches = yield* Effect.forEach(all, (caller) => EventWatch.make(event, { caller }))
      const change = McpToolkit.handler(Tool.make("change"), () => event.publish({}, { to }))
      const server = serverOf({ tools: { change }, services: { EventHub, ...services } })
      const client = yield* ToolClient.make(server)
      yield* Effect.provideService(client["change"]!(), Caller, publisher)
      const heard = yield* Effect.forEach(watches, ({ soFar }) => soFar)
      return all.filter((_, index) => heard[index]!.length > 0)
    }).pipe(Effect.scoped, Effect.provide(EventHub.layer, { local: true }))

  it.effect("reaches only its publisher once the server has owned rows", () =>
    Effect.gen(function* () {
      expect(yield* hearers(changed, { Rows })).toEqual([adaLater])
      expect(yield* hearers(changed, { Rows }, undefined, Caller.local)).toEqual([Caller.local])
      expect(yield* hearers(news, { Rows })).toHaveLength(8)
      expect(yield* hearers(changed, {})).toHaveLength(8)
    })
  )

  it.effect("goes to an id in the publisher's tenant, or to any owner", () =>
    Effect.gen(function* () {
      expect(yield* hearers(changed, {}, "42")).toEqual([adaLater])
      expect(yield* hearers(changed, { Rows }, "43")).toEqual([colleague])
      expect(yield* hearers(changed, {}, "43", Caller.local)).toEqual([colleague])
      expect(yield* hearers(changed, {}, Caller.ownerOf(namesakes[0]!))).toEqual([namesakes[0]])
    })
  )
})

it.live("keeps a session and a result's pages from a namesake", () =>
  Effect.gen(function* () {
    const Long = Tool.make("long", { success: Schema.String }).annotate(Paging.Limit, 1000)
    const long = McpToolkit.handler(Long, () => Effect.succeed("A line.\n".repeat(500)))
    const server = serverOf({
      tools: { long, readMore },
      services: { PageStore },
      extensions: { paging: Paging.extension() }
    })
    const http = yield* HttpHarness.make({ server })
    const post = (caller: Caller["Service"], message: object, session?: string) =>
      Effect.promise(() =>
        http.fetch(`${http.url}/mcp`, {
          method: "POST",
          headers: {
            authorization: `Bearer ${http.signIn(caller)}`,
            accept: "application/json, text/event-stream",
            "content-type": "application/json",
            ...(session && { "mcp-session-id": session, "mcp-protocol-version": "2025-11-25" })
          },
          body: JSON.stringify({ jsonrpc: "2.0", id: 1, ...message })
        })
      )
    const clientInfo = { name: "test", version: "1" }
    const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo }
    const { headers } = yield* post(ada, { method: "initialize", params })
    const first = yield* (yield* http.connect({ token: http.signIn(ada) })).callTool("long")
    const { cursor } = Object(first.structuredContent)._page

    for (const caller of [adaLater, ...namesakes]) {
      const client = yield* http.connect({ token: http.signIn(caller) })
      const { isError } = yield* client.callTool("read_more", { cursor })
      const { status } = yield* post(caller, { method: "ping" }, headers.get("mcp-session-id")!)
      expect([isError, status]).toEqual(caller === adaLater ? [false, 200] : [true, 404])
    }
  })
)

it.live.skipIf(hasNoEngine)("keeps a task from a namesake", () =>
  Effect.gen(function* () {
    const http = yield* HttpHarness.make(
      { server: withTasks({ tools: { report: gated().report } }) },
      { env: { MCP_TASK_WAIT: "0.01" } }
    )
    const call = (caller: Caller["Service"], tool: string, input: {}) =>
      Effect.flatMap(http.connect({ token: http.signIn(caller) }), (it) => it.callTool(tool, input))
    const { taskId } = Object((yield* call(ada, "report", { n: 1 })).structuredContent)

    for (const caller of namesakes)
      expect((yield* call(caller, "cancel_task", { taskId })).text).toContain("not found")
    expect((yield* call(adaLater, "cancel_task", { taskId })).text).toContain("cancelled")
  }).pipe(Effect.scoped, on())
)

it.effect("keeps a webhook subscription from a namesake, and a stored one under its id", () =>
  Effect.gen(function* () {
    const before = yield* Effect.scoped(
      Effect.tap(serve(), (it) => Effect.flatMap(it.as(user()), ({ subscribe }) => subscribe()))
    )
    // The first release stored the claims, and made the id without them.
    const id = idOf("42", { name: "note.added", arguments: {}, url: before.callback.delivery.url })
    const { store } = before
    yield* store.set(id, JSON.stringify({ ...JSON.parse((yield* store.get(id))!), caller: ada }))
    const { as } = yield* serve({ store })

    for (const caller of namesakes) {
      const { subscribe, unsubscribe } = yield* as(caller)
      expect((yield* Effect.flip(unsubscribe())).message).toContain("no such subscription")
      expect((yield* subscribe())["id"]).not.toBe(id)
    }
    expect((yield* (yield* as(adaLater)).subscribe())["id"]).toBe(id)
    expect(yield* store.keys).toHaveLength(namesakes.length + 1)
  })
)
