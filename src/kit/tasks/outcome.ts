/** A finished task, as the result that its tool would have given in one call. */
import { Effect, Schema } from "effect"
import { McpSchema, type Tool } from "effect/ai"
import { forbid } from "../Policy.ts"
import * as ToolCall from "../ToolCall.ts"
import { ToolRefusal } from "../ToolFailure.ts"
import type { Outcome } from "./Task.ts"

export type Result = Effect.Effect<ToolCall.Success, ToolCall.Failure>

/** A deploy may have changed the schema since the value was stored. */
const decodeOrKeep = (schema: Schema.Constraint | undefined, json: unknown) =>
  schema === undefined || json === undefined
    ? Effect.succeed(json)
    : (Effect.orElseSucceed(
        Schema.decodeUnknownEffect(Schema.toCodecJson(schema))(json),
        () => json
      ) as Effect.Effect<unknown>)

export const refused = (error: ToolRefusal, tag: string): ToolCall.Failed =>
  new ToolCall.Failed({ message: error.message, tag, error })

export const toResult = (outcome: Outcome, tool: Tool.Any | undefined): Result => {
  switch (outcome._tag) {
    case "Success":
      return Effect.map(decodeOrKeep(tool?.successSchema, outcome.json), (value) => ({
        value,
        json: outcome.json
      }))
    case "Failed":
      return Effect.flatMap(decodeOrKeep(tool?.failureSchema, outcome.error), (error) => {
        const { fields, message, tag } = outcome
        return Effect.fail(
          new ToolCall.Failed({ message, tag, fields, error: error ?? new Error(message) })
        )
      })
    case "Forbidden":
      return Effect.fail(forbid(outcome.message, outcome.scopes))
    case "InvalidParams":
      return Effect.fail(new McpSchema.InvalidParams({ message: outcome.message }))
    case "Internal":
      return Effect.fail(new ToolCall.Internal())
    case "Cancelled":
      return Effect.fail(
        refused(
          ToolRefusal.refuse("The task was cancelled.", { hint: "It has no result." }),
          "TaskCancelled"
        )
      )
  }
}
