import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Webhook } from "standardwebhooks"
import { EventHub } from "#kit/events"
import { HttpHarness } from "#kit/http/testing"
import { Webhooks } from "#kit/webhooks"
import { FakeCallback } from "#kit/webhooks/testing"
import { makeSecret } from "../../../src/kit/webhooks/Signature.ts"
import { addNotes, noteAdded, serverOf } from "../events/support.ts"
import { pass, serve, settle, status } from "./support.ts"

const withHub = Effect.provide(EventHub.layer)
const refusal = <A, R>(request: Effect.Effect<A, { readonly error?: unknown }, R>) =>
  Effect.map(Effect.flip(request), ({ error }) => error)

describe("subscribing", () => {
  it.live("challenges once, then delivers with signatures that standardwebhooks accepts", () =>
    Effect.gen(function* () {
      const { callback, client, subscribe } = yield* serve()
      const verifier = new Webhook(callback.delivery.secret)
      expect(yield* client.listAll("events/list", "events")).toMatchObject([
        { delivery: ["poll", "push", "webhook"] }
      ])
      const { id } = yield* subscribe({ arguments: { tag: "é✓" } })
      const challenge = yield* callback.next
      expect(verifier.verify(challenge.text, challenge.headers)).toMatchObject({
        type: "verification"
      })
      expect((yield* subscribe({ arguments: { tag: "other" } }))["id"]).not.toBe(id)

      yield* addNotes(1, 1, "é✓")
      const post = yield* callback.next
      expect(verifier.verify(post.text, post.headers)).toMatchObject({ data: { tag: "é✓", n: 1 } })
      expect(post).toMatchObject({
        url: "https://93.184.215.14/a",
        headers: { host: "hooks.example.com", "x-mcp-subscription-id": id }
      })
      expect(post.headers).not.toHaveProperty("traceparent")
    }).pipe(withHub)
  )

  // The test that every project gets does this.
  it.live("takes an event that only the webhooks' routes were given", () =>
    Effect.gen(function* () {
      const { delivery, options } = yield* FakeCallback.make()
      const routes = { webhooks: Webhooks.routes({ noteAdded }, options) }
      const http = yield* HttpHarness.make({ server: serverOf({}), routes })
      const client = yield* http.connect({ token: http.signIn(), protocol: "2026-07-28" })

      expect(
        yield* client.request("events/subscribe", { name: noteAdded.name, delivery })
      ).toHaveProperty("id")
    }).pipe(withHub)
  )

  it.effect.each([
    [{ url: "http://hooks.example.com/a" }, "https"],
    [{ url: "https://ada:pw@hooks.example.com/a" }, "password"],
    [{ url: "hooks" }, "not a URL"],
    [{ url: `https://a.example/${"a".repeat(3000)}` }, "2048"],
    [{ secret: "whsec_c2hvcnQ=" }, "24 to 64"],
    [{ secret: makeSecret().slice(6) }, "whsec_"],
    [{ mode: "email" }, "mode"]
  ] as const)("refuses a bad delivery, case %#", ([delivery, text]) =>
    Effect.gen(function* () {
      const { callback, subscribe } = yield* serve()
      expect(yield* refusal(subscribe({}, delivery))).toMatchObject({
        code: -32602,
        message: expect.stringContaining(text)
      })
      expect(yield* callback.soFar).toEqual([])
    })
  )

  it.effect.each([
    [() => Response.json({ challenge: "SECRET" }), "challenge_failed"],
    [() => new Response("SECRET", { status: 500 }), "http_5xx"],
    [() => Response.redirect("https://elsewhere.example/", 307), "http_4xx"]
  ] as const)(
    "stores nothing for a callback that fails the challenge, case %#",
    ([respond, reason]) =>
      Effect.gen(function* () {
        const { callback, store, subscribe } = yield* serve({ respond })
        const error = yield* refusal(subscribe())
        expect(error).toMatchObject({ code: -32027, data: { reason } })
        expect(JSON.stringify(error)).not.toContain("SECRET")
        expect(yield* callback.soFar).toHaveLength(1)
        expect(yield* store.size).toBe(0)
      })
  )

  it.effect("stops challenging a host that keeps failing, for a minute", () =>
    Effect.gen(function* () {
      const { callback, subscribe } = yield* serve({ respond: () => status(404) })
      yield* Effect.replicateEffect(Effect.ignore(subscribe()), 20)
      expect(yield* refusal(subscribe())).toMatchObject({ data: { limit: "verification" } })
      expect(yield* callback.soFar).toHaveLength(20)
      yield* pass("1 minute")
      expect(yield* refusal(subscribe())).toMatchObject({ code: -32027 })
    })
  )

  it.effect("is refused without authentication", () =>
    Effect.gen(function* () {
      const { client, subscribe } = yield* serve({ env: { MCP_AUTH: "none" } })
      expect(yield* refusal(subscribe())).toMatchObject({ code: -32024 })
      expect(yield* client.listAll("events/list", "events")).toMatchObject([
        { delivery: ["poll", "push"] }
      ])
    })
  )

  it.effect("is capped for each caller, even all at once, and belongs to that caller", () =>
    Effect.gen(function* () {
      const { as, store, subscribe, unsubscribe } = yield* serve({
        env: { MCP_WEBHOOK_MAX_PER_CALLER: " 2 " }
      })
      yield* subscribe()
      const results = yield* Effect.forEach(
        ["a", "b", "c"],
        (tag) => Effect.result(subscribe({ arguments: { tag } })),
        { concurrency: "unbounded" }
      )
      expect(results.filter((result) => result._tag === "Failure")).toMatchObject(
        Array(2).fill({
          failure: { error: { code: -32025, data: { limit: "subscriptions", max: 2 } } }
        })
      )
      yield* subscribe()

      const grace = yield* as({ id: "grace" })
      expect(yield* refusal(grace.unsubscribe())).toMatchObject({ code: -32023 })
      yield* grace.subscribe()
      yield* unsubscribe()
      expect(yield* store.size).toBe(2)
    })
  )

  it.effect.each([
    { MCP_WEBHOOK_EXEMPT_ORIGINS: "localhost:4000" },
    { MCP_WEBHOOK_MAX_PER_CALLER: "many" }
  ])("does not start with %o", (env) =>
    Effect.map(Effect.flip(serve({ env: env as {} })), (error) =>
      expect(String(error)).toContain(`${Object.keys(env)[0]} must be`)
    )
  )
})

describe("lifetime", () => {
  it.effect("lasts as granted, longer with a refresh, and no longer than the token", () =>
    Effect.gen(function* () {
      const { as, callback, store, subscribe } = yield* serve()
      expect(yield* subscribe({ ttlMs: 10_000 })).toMatchObject({
        refreshBefore: "1970-01-01T00:00:10.000Z"
      })
      yield* pass("9 seconds")
      yield* subscribe({ ttlMs: 10_000 })
      yield* pass("9 seconds")
      yield* addNotes(1, 1)
      yield* pass("2 seconds")
      yield* addNotes(2, 2)
      yield* settle
      expect((yield* callback.soFar).map(({ body }) => body["data"])).toEqual([
        undefined,
        { tag: "a", n: 1 }
      ])
      expect(yield* store.size).toBe(0)

      expect(yield* subscribe({ ttlMs: null })).toMatchObject({
        refreshBefore: "1970-01-02T00:00:20.000Z"
      })
      const brief = yield* as({ id: "grace", claims: { exp: 60 } })
      expect(yield* brief.subscribe()).toMatchObject({ refreshBefore: "1970-01-01T00:01:00.000Z" })
    }).pipe(withHub)
  )

  it.effect("replays from the cursor after a lapse, and ignores it while live", () =>
    Effect.gen(function* () {
      const { callback, subscribe, unsubscribe } = yield* serve()
      const { cursor } = yield* subscribe()
      yield* unsubscribe()
      yield* addNotes(1, 1)
      yield* subscribe({ cursor })
      yield* settle
      const refreshed = yield* subscribe({ cursor })
      yield* settle

      const events = (yield* callback.soFar).filter(({ body }) => "data" in body)
      expect(events).toHaveLength(1)
      expect(refreshed).toMatchObject({ cursor: events[0]?.body["cursor"], truncated: false })
      yield* unsubscribe()
      expect(yield* subscribe({ cursor: "unknown" })).toMatchObject({ truncated: true })
    }).pipe(withHub)
  )

  it.effect("signs with both secrets for five minutes after a rotation", () =>
    Effect.gen(function* () {
      const { callback, subscribe } = yield* serve()
      const secrets = [makeSecret(), callback.delivery.secret]
      const expected = ({ headers, text }: FakeCallback.Post) =>
        secrets.map((secret) =>
          new Webhook(secret).sign(
            headers["webhook-id"]!,
            new Date(1000 * +headers["webhook-timestamp"]!),
            text
          )
        )
      yield* subscribe()
      yield* subscribe({}, { secret: secrets[0] })
      yield* callback.next

      yield* addNotes(1, 1)
      const during = yield* callback.next
      expect(during.headers["webhook-signature"]).toBe(expected(during).join(" "))
      yield* pass("5 minutes")
      yield* addNotes(2, 2)
      const after = yield* callback.next
      expect(after.headers["webhook-signature"]).toBe(expected(after)[0])
    }).pipe(withHub)
  )
})
