import { expect, it } from "@effect/vitest"
import { Effect, Exit, Schema, Stream } from "effect"
import fc from "fast-check"
import { Caller } from "#kit"
import { EventHub, McpEvent } from "#kit/events"
import { EventWatch } from "#kit/events/testing"
import * as Catalog from "../../../src/kit/events/Catalog.ts"
import * as EventMethods from "../../../src/kit/events/EventMethods.ts"
import { addNotes, noteAdded } from "./support.ts"

const withHub = Effect.provide(EventHub.layer)
const payload = Schema.Struct({ n: Schema.Int })

it("gives every occurrence once and in order, or a gap where some are missing", () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 8 }), fc.array(fc.nat(12)), (count, bursts) =>
      Effect.gen(function* () {
        const event = McpEvent.make("n", { description: "", payload, retention: { count } })
        const watch = yield* EventWatch.make(event)
        let n = 0
        for (const burst of bursts) {
          const sent = Array.from({ length: burst }, () => ++n)
          for (const each of sent) yield* event.publish({ n: each })
          const got = (yield* watch.soFar).map((it) => (it._tag === "Gap" ? "gap" : it.payload.n))
          expect(got).toEqual(burst > count ? ["gap", ...sent.slice(-count)] : sent)
        }
      }).pipe(withHub, Effect.runPromise)
    ),
    { seed: 8 }
  ))

it.effect("takes a cursor that it never gave as a gap", () =>
  Effect.gen(function* () {
    yield* addNotes(1, 1)
    const real = yield* (yield* EventWatch.make(noteAdded)).cursor
    for (const end of ["", "2", "-1", "0.5", "1e0", "NaN", " 1"]) {
      const watch = yield* EventWatch.make(noteAdded, { cursor: real.replace(/1$/, end) })
      expect(yield* watch.soFar).toMatchObject([{ _tag: "Gap" }, { payload: { n: 1 } }])
    }
  }).pipe(withHub)
)

it.effect("bounds what is kept by size, and refuses an oversized payload", () =>
  Effect.gen(function* () {
    const text = Schema.Struct({ text: Schema.String })
    const event = McpEvent.make("t", { description: "", payload: text, retention: { bytes: 250 } })
    const watch = yield* EventWatch.make(event)
    yield* Effect.replicateEffect(event.publish({ text: "x".repeat(100) }), 5)
    expect((yield* watch.soFar).map(({ _tag }) => _tag)).toEqual([
      "Gap",
      "Occurrence",
      "Occurrence"
    ])

    const exit = yield* Effect.exit(event.publish({ text: "x".repeat(300_000) }))
    expect(Exit.hasDies(exit)).toBe(true)
  }).pipe(withHub)
)

it.effect("shows each caller only what scopes, filter and addressee allow", () =>
  Effect.gen(function* () {
    const event = McpEvent.make("n", {
      description: "",
      payload,
      scopes: ["n:read"],
      filter: ({ n }, _parameters, caller) => n !== 2 || caller.id === "grace"
    })
    const as = (id: string, scopes = ["n:read"]) =>
      EventWatch.make(event, { caller: { id, scopes } })
    expect(yield* Effect.flip(as("guest", []))).toMatchObject({
      code: -32024,
      data: { scopes: ["n:read"] }
    })

    const [ada, grace] = [yield* as("ada"), yield* as("grace")]
    yield* event.publish({ n: 1 }, { to: "ada" })
    yield* event.publish({ n: 2 }, { id: "upstream-2" })
    expect(yield* ada.soFar).toMatchObject([{ payload: { n: 1 } }])
    expect(yield* grace.soFar).toMatchObject([{ id: "upstream-2", payload: { n: 2 } }])
  }).pipe(withHub)
)

it.effect("lets publishers outrun a stalled stream, which then hears of the gap", () =>
  Effect.gen(function* () {
    const methods = yield* EventMethods.make(Catalog.make({ noteAdded }))
    const pull = yield* Stream.toPull(yield* methods.stream({ name: "note.added" }))
    yield* addNotes(1, 1)
    yield* Effect.all([pull, pull])
    yield* addNotes(2, 15_000)

    const rest = yield* Stream.fromPull(Effect.succeed(pull)).pipe(
      Stream.takeUntil((frame) => frame.type === "event" && frame.data["n"] === 15_000),
      Stream.runCollect
    )
    expect(rest.filter((frame) => frame.type === "active")).toMatchObject([{ truncated: true }])
    expect(rest.length).toBeLessThan(11_000)
  }).pipe(withHub, Effect.provideService(Caller, Caller.local))
)

it.effect("caps the streams of one caller", () =>
  Effect.gen(function* () {
    const methods = yield* EventMethods.make(Catalog.make({ noteAdded }))
    const open = (id: string) =>
      Effect.provideService(methods.stream({ name: "note.added" }), Caller, { id, scopes: [] })
    yield* Effect.replicateEffect(open("ada"), 2000)

    expect(yield* Effect.flip(open("ada"))).toMatchObject({
      code: -32025,
      data: { limit: "streams" }
    })
    yield* open("grace")
  }).pipe(withHub)
)
