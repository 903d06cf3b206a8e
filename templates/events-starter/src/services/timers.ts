import { Context, type Duration, Effect, FiberSet, Layer, Schema } from "effect"
import { EventHub } from "#kit/events"
import { timerElapsed } from "../events/timer-elapsed.ts"

const MAX_TIMERS = 10_000

export class TooManyTimers extends Schema.TaggedError<TooManyTimers>()("TooManyTimers", {}) {}

export class Timers extends Context.Service<
  Timers,
  {
    /** Returns at once. Timers are kept in memory, so they stop with the server. */
    start(label: string, delay: Duration.Input): Effect.Effect<void, TooManyTimers>
  }
>()("services/Timers") {
  static readonly layer = Layer.effect(
    Timers,
    Effect.gen(function* () {
      // The set belongs to the service, so a timer outlives the call that started it.
      const running = yield* FiberSet.make()
      const fork = yield* FiberSet.runtime(running)<EventHub>()

      return Timers.of({
        start: Effect.fn("Timers.start")(function* (label, delay) {
          if ((yield* FiberSet.size(running)) >= MAX_TIMERS) return yield* new TooManyTimers()
          fork(Effect.delay(timerElapsed.publish({ label }), delay))
        })
      })
    })
  ).pipe(Layer.provide(EventHub.layer))
}
