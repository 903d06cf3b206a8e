import { DateTime, Duration, Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpToolkit, ToolRefusal } from "#kit"
import { Timers } from "../services/timers.ts"

const StartTimer = Tool.make("start_timer", {
  description: "Start a timer and return at once. The event timer.elapsed says when it runs out.",
  parameters: Schema.Struct({
    label: Schema.String.annotate({
      description: "What the timer is for, in up to 200 characters. Every subscriber sees it."
    }).check(Schema.isMaxLength(200)),
    seconds: Schema.Finite.annotate({ description: "How long it runs, up to a day" }).check(
      Schema.isBetween({ minimum: 0, maximum: 86_400 })
    )
  }),
  success: Schema.Struct({
    label: Schema.String,
    elapsesAt: Schema.String.annotate({ description: "ISO 8601, in UTC" })
  }),
  failure: ToolRefusal
})
  .annotate(Tool.Title, "Start a timer")
  .annotate(Tool.Destructive, false)
  .annotate(Tool.OpenWorld, false)

export const startTimer = McpToolkit.handler(
  StartTimer,
  Effect.fn(function* ({ label, seconds }) {
    const timers = yield* Timers
    const delay = Duration.seconds(seconds)
    const end = DateTime.addDuration(yield* DateTime.now, delay)
    yield* Effect.mapError(timers.start(label, delay), () =>
      ToolRefusal.refuse("Too many timers are running.", { hint: "Wait for one to run out." })
    )
    return { label, elapsesAt: DateTime.formatIso(end) }
  })
)
