import { Schema } from "effect"
import { McpEvent } from "#kit/events"

export const timerElapsed = McpEvent.make("timer.elapsed", {
  description: "A timer from start_timer has run out, whoever started it.",
  parameters: Schema.Struct({
    label: Schema.optionalKey(
      Schema.String.annotate({ description: "Only timers with this label. Default: all." })
    )
  }),
  payload: Schema.Struct({
    label: Schema.String.annotate({ description: "As given to start_timer" })
  }),
  filter: (payload, { label }) => label === undefined || payload.label === label
})
