import { describe, expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { TestClock } from "effect/testing"
import { EventHub, EventsError, McpEvent } from "#kit/events"
import { McpHarness } from "#kit/testing"
import { addNotes, makeTable, noteAdded, openStream, serverOf } from "./support.ts"

const connect = (events: McpEvent.Index = { noteAdded }) =>
  McpHarness.make(serverOf(events), { protocol: "2026-07-28" })
const withHub = Effect.provide(EventHub.layer)
const name = "note.added"

describe("the seam in Effect's adapter", () => {
  it.effect("announces the extension on 2026-07-28 only", () =>
    Effect.gen(function* () {
      const modern = yield* (yield* connect()).handshake
      expect(modern.capabilities["extensions"]).toEqual({ "io.modelcontextprotocol/events": {} })

      const older = yield* McpHarness.make(serverOf({ noteAdded }), { handshake: false })
      expect((yield* older.handshake).capabilities).not.toHaveProperty("extensions")
      expect((yield* Effect.flip(older.request("events/list"))).error?.code).toBe(-32601)
    })
  )

  it.effect("lists events with their schemas", () =>
    Effect.gen(function* () {
      expect(yield* (yield* connect()).request("events/list")).toMatchObject({
        resultType: "complete",
        events: [
          {
            name,
            delivery: ["poll", "push"],
            inputSchema: { properties: { tag: { type: "string" } }, additionalProperties: false },
            payloadSchema: { type: "object", required: ["tag", "n"] }
          }
        ]
      })
    })
  )

  it.effect.each([
    ["events/poll", { name: "nope" }, -32023, 'no event "nope"'],
    ["events/stream", { name: "nope" }, -32023, 'no event "nope"'],
    ["events/poll", { name, arguments: { tga: "a" } }, -32602, "tga"],
    ["events/poll", { name, maxEvents: 0 }, -32602, "maxEvents"],
    ["events/poll", { name, cursor: "x".repeat(5000) }, -32602, "cursor"],
    ["events/list", { cursor: "2" }, -32602, "Unknown cursor"],
    ["events/unsubscribe", { name, delivery: { url: "https://a.example" } }, -32026, "not offered"]
  ] as const)("refuses %s, case %#", ([method, params, code, text]) =>
    Effect.gen(function* () {
      const { error } = yield* Effect.flip((yield* connect()).request(method, params))
      expect(error).toMatchObject({ code, message: expect.stringContaining(text) })
    })
  )

  it.effect.each([
    [{ a: noteAdded, b: noteAdded }, 'event "note.added" twice'],
    [{ a: McpEvent.make("a b", { description: "" }) }, "a name is 1 to 128"],
    [{ a: McpEvent.make("a", { description: "", payload: Schema.String }) }, "Schema.Struct"]
  ] as const)("does not start with a flawed event, case %#", ([events, text]) =>
    Effect.map(Effect.flip(connect(events)), ({ message }) => expect(message).toContain(text))
  )
})

describe("events/poll", () => {
  it.effect("starts from now, filters, and pages by maxEvents", () =>
    Effect.gen(function* () {
      const client = yield* connect()
      const poll = (params: object) =>
        client.request("events/poll", { name, arguments: { tag: "a" }, ...params })
      yield* addNotes(0, 0)
      const start = yield* poll({ cursor: null })
      expect(start).toMatchObject({ events: [], truncated: false, hasMore: false })

      yield* addNotes(1, 2)
      yield* addNotes(9, 9, "b")
      yield* addNotes(3, 3)
      const first = yield* poll({ cursor: start["cursor"], maxEvents: 2 })
      expect(first).toMatchObject({
        events: [{ data: { n: 1 } }, { data: { n: 2 } }],
        hasMore: true
      })
      const second = yield* poll({ cursor: first["cursor"], maxEvents: 2 })
      expect(second).toMatchObject({ events: [{ name, data: { n: 3 } }], hasMore: false })
      expect(yield* poll({ cursor: second["cursor"] })).toMatchObject({ events: [] })
    }).pipe(withHub)
  )

  it.effect("pages large payloads by size", () =>
    Effect.gen(function* () {
      const client = yield* connect()
      const { cursor } = yield* client.request("events/poll", { name })
      yield* addNotes(1, 5, "x".repeat(100_000))
      const page = yield* client.request("events/poll", { name, cursor })
      expect(page["events"]).toHaveLength(3)
      expect(page["hasMore"]).toBe(true)
    }).pipe(withHub)
  )

  it.effect("reports what maxAgeMs skips as a gap", () =>
    Effect.gen(function* () {
      const client = yield* connect()
      const { cursor } = yield* client.request("events/poll", { name })
      yield* addNotes(1, 600)
      yield* TestClock.adjust("1 minute")
      yield* addNotes(601, 601)

      expect(yield* client.request("events/poll", { name, cursor, maxAgeMs: 1000 })).toMatchObject({
        truncated: true,
        events: [{ data: { n: 601 } }]
      })
      expect(
        yield* client.request("events/poll", { name, cursor, maxAgeMs: 60_000 })
      ).toMatchObject({
        truncated: false,
        hasMore: true
      })
    }).pipe(withHub)
  )

  it.effect("reports a cursor from before a restart as a gap, even with nothing to send", () =>
    Effect.gen(function* () {
      const { cursor } = yield* (yield* connect()).request("events/poll", { name })
      const restarted = yield* connect()
      const gap = yield* restarted.request("events/poll", { name, cursor })
      expect(gap).toMatchObject({ events: [], truncated: true })
      expect(
        yield* restarted.request("events/poll", { name, cursor: gap["cursor"] })
      ).toMatchObject({
        truncated: false
      })
    })
  )

  it.effect("continues a source's cursor on another server", () =>
    Effect.gen(function* () {
      const { event, table } = makeTable()
      const { cursor } = yield* (yield* connect({ event })).request("events/poll", {
        name: event.name
      })
      table.rows.push(7)
      const replica = yield* connect({ event })
      expect(yield* replica.request("events/poll", { name: event.name, cursor })).toMatchObject({
        events: [{ eventId: "row-1", data: { n: 7 } }],
        truncated: false,
        nextPollMs: 5000
      })
    })
  )
})

describe("events/stream", () => {
  it.effect("confirms, delivers, moves the cursor by heartbeat, and resumes", () =>
    Effect.gen(function* () {
      const client = yield* connect()
      const stream = yield* openStream(client, { name, arguments: { tag: "a" }, heartbeatMs: 2000 })
      expect(yield* stream.next).toMatchObject({
        type: "active",
        truncated: false,
        heartbeatMs: 2000
      })
      yield* addNotes(1, 1)
      const event = yield* stream.next
      expect(event).toMatchObject({ type: "event", name, data: { tag: "a", n: 1 } })

      yield* addNotes(2, 2, "b")
      yield* TestClock.adjust("2 seconds")
      const heartbeat = yield* stream.next
      expect(heartbeat["type"]).toBe("heartbeat")
      expect(heartbeat["cursor"]).not.toBe(event["cursor"])

      const resumed = yield* openStream(client, { name, cursor: event["cursor"] })
      expect(yield* resumed.next).toMatchObject({ type: "active", cursor: event["cursor"] })
      expect(yield* resumed.next).toMatchObject({ data: { n: 2 } })
    }).pipe(withHub)
  )

  it.effect("stops at a cancellation, and ends with a result at the end of input", () =>
    Effect.gen(function* () {
      const client = yield* connect()
      const [cancelled, kept] = [
        yield* openStream(client, { name }),
        yield* openStream(client, { name })
      ]
      yield* Effect.all([cancelled.next, kept.next])
      yield* client.notify("notifications/cancelled", { requestId: cancelled.id })
      yield* client.request("events/list")
      yield* addNotes(1, 1)
      yield* kept.next
      yield* client.close

      expect((yield* kept.response).result).toMatchObject({ resultType: "complete" })
      expect(yield* cancelled.count).toBe(1)
      expect((yield* EventHub).openStreams.size).toBe(0)
    }).pipe(withHub)
  )

  it.effect("reads a source on its interval, outlasts its failure, and reports its gap", () =>
    Effect.gen(function* () {
      const { event, table } = makeTable()
      const client = yield* connect({ event })
      const stream = yield* openStream(client, { name: event.name })
      yield* stream.next
      yield* TestClock.adjust(0)
      table.rows.push(1)
      yield* TestClock.adjust("5 seconds")
      expect(yield* stream.next).toMatchObject({ eventId: "row-1", cursor: "1" })

      table.isDown = true
      yield* TestClock.adjust("5 seconds")
      expect(yield* stream.next).toMatchObject({
        type: "error",
        error: { code: -32603, message: "row.added could not be read." }
      })
      expect(yield* client.stderrSoFar).toContain("SECRET")

      Object.assign(table, { isDown: false, rows: [1, 2, 3], purged: 2 })
      yield* TestClock.adjust("5 seconds")
      expect(yield* stream.next).toMatchObject({ type: "active", truncated: true, cursor: "2" })
      expect(yield* stream.next).toMatchObject({ eventId: "row-3" })
    })
  )

  it.effect("ends when access is revoked, without the occurrence that follows", () =>
    Effect.gen(function* () {
      let isMember = true
      const event = McpEvent.make("secret.told", {
        description: "",
        authorize: () => (isMember ? Effect.void : EventsError.forbidden("Members only."))
      })
      const stream = yield* openStream(yield* connect({ event }), { name: event.name })
      yield* stream.next
      isMember = false
      yield* event.publish({})

      expect(yield* stream.next).toMatchObject({
        type: "terminated",
        error: { code: -32024, message: "Members only." }
      })
      expect((yield* stream.response).result).toMatchObject({ resultType: "complete" })
    }).pipe(withHub)
  )
})
