import { Effect, Schema } from "effect"
import { McpPrompt } from "#kit"

export const planMeeting = McpPrompt.make({
  name: "plan_meeting",
  description: "Find a meeting time for people in several places",
  // Clients send every argument as a string; the kit decodes each to its type.
  parameters: Schema.Struct({
    places: Schema.String.annotate({ description: "Where the people are, such as: Paris, Tokyo" }),
    minutes: Schema.optionalKey(
      Schema.Int.check(Schema.isGreaterThan(0)).annotate({ description: "The length. Default: 30" })
    )
  }),
  content: ({ places, minutes = 30 }) =>
    Effect.succeed(
      `Suggest three times for a ${minutes}-minute meeting within working hours in: ${places}. ` +
        "Look up each place's time with the current_time tool."
    )
})
