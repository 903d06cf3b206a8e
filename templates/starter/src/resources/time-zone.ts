import { DateTime, Effect } from "effect"
import { McpResource, ResourceNotFound } from "#kit"
import { TimeZones } from "../services/time-zones.ts"

export const timeZone = McpResource.template({
  name: "time_zone",
  // With the plus, the value can hold a slash, as Europe/Paris does.
  uriTemplate: "time://zones/{+name}",
  description: "A time zone and its current offset from UTC",
  mimeType: "application/json",
  completion: { name: (typed) => TimeZones.use((zones) => zones.search(typed)) },
  content: Effect.fn(function* ({ name }) {
    const zones = yield* TimeZones
    const zone = yield* Effect.mapError(zones.find(name), () => new ResourceNotFound())
    const now = DateTime.setZone(yield* DateTime.now, zone)
    return JSON.stringify({ name: zone.id, offset: DateTime.zonedOffsetIso(now) })
  })
})
