import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpToolkit } from "#kit"
import { TimeZones } from "../services/time-zones.ts"

const ListTimeZones = Tool.make("list_time_zones", {
  description: "List IANA time zone names, all of them or those that contain a text.",
  parameters: Schema.Struct({
    search: Schema.optionalKey(
      Schema.String.annotate({ description: "Part of a name, such as a city or a continent" })
    )
  }),
  success: Schema.Struct({ timeZones: Schema.Array(Schema.String) })
})
  .annotate(Tool.Title, "List time zones")
  .annotate(Tool.Readonly, true)
  .annotate(Tool.OpenWorld, false)

export const listTimeZones = McpToolkit.handler(
  ListTimeZones,
  Effect.fn(function* ({ search = "" }) {
    const zones = yield* TimeZones
    return { timeZones: yield* zones.search(search) }
  })
)
