import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { EventHub, McpEvent } from "#kit/events"
import { HttpHarness } from "#kit/http/testing"
import { Webhooks } from "#kit/webhooks"
import { FakeCallback } from "#kit/webhooks/testing"
import { app } from "../src/http-app.ts"

// To test an event of your own, import it in place of this one.
const event = McpEvent.make("example.happened", {
  description: "An example.",
  payload: Schema.Struct({ text: Schema.String })
})

it.effect("verifies a callback, then sends it what is published", () =>
  Effect.gen(function* () {
    const callback = yield* FakeCallback.make()
    const webhooks = Webhooks.routes({ event }, callback.options)
    const http = yield* HttpHarness.make({ ...app, routes: { webhooks } })
    const client = yield* http.connect({ token: http.signIn(), protocol: "2026-07-28" })

    yield* client.request("events/subscribe", { name: event.name, delivery: callback.delivery })
    expect((yield* callback.next).body).toMatchObject({ type: "verification" })

    yield* event.publish({ text: "Hello" })
    expect((yield* callback.next).body).toMatchObject({ name: event.name, data: { text: "Hello" } })
  }).pipe(Effect.provide(EventHub.layer))
)

it.effect("the server takes subscriptions, and refuses a callback that is not https", () =>
  Effect.gen(function* () {
    const { delivery } = yield* FakeCallback.make()
    const http = yield* HttpHarness.make(app)
    const client = yield* http.connect({ token: http.signIn(), protocol: "2026-07-28" })
    const params = {
      name: event.name,
      delivery: { ...delivery, url: "http://callback.invalid/a" }
    }
    const { error } = yield* Effect.flip(client.request("events/subscribe", params))

    expect(error).toMatchObject({ code: -32602, message: expect.stringContaining("https") })
  })
)
