import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { EventHub } from "#kit/events"
import { EventWatch } from "#kit/events/testing"
import { timerElapsed } from "../../src/events/timer-elapsed.ts"

it.effect("a subscriber who names a label receives only that one", () =>
  Effect.gen(function* () {
    const watch = yield* EventWatch.make(timerElapsed, { arguments: { label: "tea" } })
    yield* timerElapsed.publish({ label: "eggs" })
    yield* timerElapsed.publish({ label: "tea" })

    expect(yield* watch.soFar).toMatchObject([{ payload: { label: "tea" } }])
  }).pipe(Effect.provide(EventHub.layer))
)

it.effect("a cursor from before a restart gives a gap, then what is kept", () =>
  Effect.gen(function* () {
    yield* timerElapsed.publish({ label: "tea" })
    const watch = yield* EventWatch.make(timerElapsed, { cursor: "from-another-process" })

    expect(yield* watch.soFar).toMatchObject([{ _tag: "Gap" }, { payload: { label: "tea" } }])
  }).pipe(Effect.provide(EventHub.layer))
)
