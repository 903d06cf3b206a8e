import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { KeyValueStore } from "effect/persistence"
import * as fs from "node:fs"
import { join } from "node:path"
import { Webhook } from "standardwebhooks"
import { EventHub, McpEvent } from "#kit/events"
import { FileStore } from "#kit/webhooks"
import { CHECKOUT, tempDir } from "../../support/cli.ts"
import { addNotes, makeTable, noteAdded } from "../events/support.ts"
import { memoryStore, pass, serve, settle } from "./support.ts"

const fileStore = (folder: string) =>
  Effect.provide(KeyValueStore.KeyValueStore, FileStore.layer(folder))

// The fixture has every field of format 1. Never edit it: add another folder for a new version.
it.effect("goes on delivering a subscription of format 1, under the same id", () =>
  Effect.gen(function* () {
    const folder = tempDir()
    fs.cpSync(join(CHECKOUT, "fixtures/webhooks/store-v1"), folder, { recursive: true })
    const [file] = fs.readdirSync(folder)
    const stored = JSON.parse(fs.readFileSync(join(folder, file!), "utf8"))
    const event = McpEvent.fromSource("row.added", {
      description: "",
      scopes: ["rows:read"],
      parameters: Schema.Struct({ table: Schema.String, min: Schema.Int }),
      latest: () => Effect.succeed("42"),
      read: ({ after }) =>
        Effect.succeed({ entries: after === "41" ? [{ id: "42", cursor: "42", payload: {} }] : [] })
    })
    const { as, callback } = yield* serve({ events: { event }, store: yield* fileStore(folder) })

    const { body, headers, text, url } = yield* callback.next
    expect({ body, url }).toMatchObject({ body: { eventId: "42" }, url: "https://93.184.215.14/a" })
    expect(headers["webhook-signature"]?.split(" ")).toEqual(
      [stored.secret, stored.previous.secret].map((secret) =>
        new Webhook(secret).sign(headers["webhook-id"]!, new Date(0), text)
      )
    )
    const ada = yield* as({ id: "ada", scopes: ["rows:read"] })
    expect(yield* ada.subscribe({ arguments: { min: 1, table: "orders" } })).toMatchObject({
      id: stored.id,
      deliveryStatus: { active: true }
    })
  })
)

it.effect("writes files for the owner only, and leaves alone one that it cannot read", () =>
  Effect.gen(function* () {
    const folder = join(tempDir(), "store")
    const store = yield* fileStore(folder)
    expect(yield* store.keys).toEqual([])
    yield* store.set("sub_newer", '{"version":2}')
    const { id } = yield* (yield* serve({ store })).subscribe()

    expect(fs.readdirSync(folder).sort()).toEqual([`${id}.json`, "sub_newer.json"].sort())
    if (process.platform === "win32") return
    expect(fs.statSync(folder).mode & 0o777).toBe(0o700)
    expect(fs.statSync(join(folder, `${id}.json`)).mode & 0o777).toBe(0o600)
  })
)

it.effect("stores how far a source was delivered, within a second and at shutdown", () =>
  Effect.gen(function* () {
    const { event, insert } = makeTable()
    const store = yield* memoryStore
    const stored = Effect.map(
      Effect.flatMap(store.keys, ([key]) => store.get(key!)),
      (text) => JSON.parse(text!).cursor
    )
    yield* Effect.gen(function* () {
      yield* (yield* serve({ events: { event }, store })).subscribe()
      yield* insert(1)
      yield* pass("1 second")
      expect(yield* stored).toBe("1")
      yield* insert(2)
      yield* settle
    }).pipe(Effect.scoped)
    expect(yield* stored).toBe("2")
  }).pipe(Effect.provide(EventHub.layer))
)

const renamed = McpEvent.make("note.made", { description: "" })
const reshaped = McpEvent.make("note.added", { description: "" })

it.effect.each([
  [noteAdded, { type: "gap" }],
  [renamed, { type: "terminated", error: { code: -32023, data: { kind: "event" } } }],
  [reshaped, { type: "terminated", error: { code: -32026, data: { reason: "schema_changed" } } }]
] as const)("tells the subscriber what a restart cost, case %#", ([event, expected]) =>
  Effect.gen(function* () {
    const store = yield* memoryStore
    yield* Effect.gen(function* () {
      yield* (yield* serve({ store })).subscribe({ arguments: { tag: "a" } })
      yield* addNotes(1, 1)
    }).pipe(Effect.scoped, Effect.provide(EventHub.layer, { local: true }))

    const { callback } = yield* serve({ events: { event }, store })
    expect((yield* callback.next).body).toMatchObject(expected)
  })
)

it.effect("drops a subscription that expired while the server was down", () =>
  Effect.gen(function* () {
    const store = yield* memoryStore
    yield* Effect.scoped(
      Effect.flatMap(serve({ store }), ({ subscribe }) => subscribe({ ttlMs: 1000 }))
    )
    yield* pass("2 seconds")
    const { callback } = yield* serve({ store })
    yield* settle
    expect([yield* store.size, yield* callback.soFar]).toEqual([0, []])
  })
)
