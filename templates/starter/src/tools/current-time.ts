import { DateTime, Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpToolkit, ToolFailure, ToolRefusal } from "#kit"
import { TimeZones } from "../services/time-zones.ts"

const CurrentTime = Tool.make("current_time", {
  description: "Tell the current date and time in a time zone.",
  parameters: Schema.Struct({
    timeZone: Schema.optionalKey(
      Schema.String.annotate({
        description: "An IANA name such as Europe/Paris. Default: the server's own zone."
      })
    )
  }),
  success: Schema.Struct({
    timeZone: Schema.String,
    time: Schema.String.annotate({ description: "ISO 8601, with the zone's offset" })
  }),
  failure: ToolRefusal
})
  .annotate(Tool.Title, "Current time")
  .annotate(Tool.Readonly, true)
  .annotate(Tool.OpenWorld, false)

// The agent sees only the message, so a refusal says what to do next.
const unknownZone = (name: string): ToolRefusal =>
  ToolRefusal.refuse(`Unknown time zone "${ToolFailure.truncate(name)}".`, {
    hint: "Search for the zone by a large city in it.",
    suggestedTool: "list_time_zones"
  })

export const currentTime = McpToolkit.handler(
  CurrentTime,
  Effect.fn(function* ({ timeZone }) {
    const zones = yield* TimeZones
    const zone = yield* timeZone === undefined
      ? zones.local
      : Effect.mapError(zones.find(timeZone), () => unknownZone(timeZone))
    const now = DateTime.setZone(yield* DateTime.now, zone)
    return { timeZone: zone.id, time: DateTime.formatIsoOffset(now) }
  })
)
