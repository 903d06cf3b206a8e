import { Effect, Layer, type Duration } from "effect"
import { KeyValueStore } from "effect/persistence"
import { TestClock } from "effect/testing"
import type { Caller } from "#kit"
import type { McpEvent } from "#kit/events"
import { HttpHarness } from "#kit/http/testing"
import { Webhooks } from "#kit/webhooks"
import { FakeCallback } from "#kit/webhooks/testing"
import { noteAdded, serverOf } from "../events/support.ts"

export const memoryStore = Effect.provide(KeyValueStore.KeyValueStore, KeyValueStore.layerMemory, {
  local: true
})

/** A server in memory whose webhooks go to a fake callback. */
export const serve = Effect.fnUntraced(function* (
  options: FakeCallback.Options & {
    readonly events?: McpEvent.Index
    readonly store?: KeyValueStore.KeyValueStore
    readonly env?: Record<string, string>
  } = {}
) {
  const { env, events = { noteAdded } } = options
  const callback = yield* FakeCallback.make(options)
  const store = options.store ?? (yield* memoryStore)
  const webhooks = Webhooks.routes(events, {
    ...callback.options,
    store: Layer.succeed(KeyValueStore.KeyValueStore, store)
  })
  const http = yield* HttpHarness.make({ server: serverOf(events), routes: { webhooks } }, { env })
  const name = Object.values(events)[0]?.name
  const as = Effect.fnUntraced(function* (caller: Partial<Caller["Service"]>) {
    const client = yield* http.connect({ token: http.signIn(caller), protocol: "2026-07-28" })
    const send =
      (method: string) =>
      (params: object = {}, delivery: object = {}) =>
        client.request(method, { name, ...params, delivery: { ...callback.delivery, ...delivery } })
    return { client, subscribe: send("events/subscribe"), unsubscribe: send("events/unsubscribe") }
  })
  return { callback, store, http, as, ...(yield* as({ id: "ada" })) }
})

/** Lets the promises of the fake network settle, which the test clock does not drive. */
export const settle = Effect.replicateEffect(
  Effect.promise(() => new Promise((resolve) => setImmediate(resolve))),
  20,
  { discard: true }
)

export const pass = (time: Duration.Input) =>
  settle.pipe(Effect.andThen(TestClock.adjust(time)), Effect.andThen(settle))

export const status = (status: number): Response => new Response(null, { status })
