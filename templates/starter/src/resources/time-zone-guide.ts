import { Effect } from "effect"
import { McpResource } from "#kit"

const GUIDE = `# Naming a time zone

- Use IANA names, which are an area and a city: America/New_York, Asia/Tokyo.
- Avoid abbreviations. CST stands for zones in the Americas, China and Cuba.
- An offset such as +01:00 is not a zone: it does not follow daylight saving time.
`

export const timeZoneGuide = McpResource.make({
  name: "time_zone_guide",
  uri: "time://guide",
  description: "How to name a time zone",
  mimeType: "text/markdown",
  content: Effect.succeed(GUIDE)
})
