import { Effect, Option, Predicate } from "effect"
import { McpSchema, McpServer } from "effect/ai"

export interface Progress {
  /** Must grow with each report. */
  readonly progress: number
  readonly total?: number
  readonly message?: string
}

/** Reports how far the current call is. Does nothing unless the client asked for progress. */
export const report = Effect.fnUntraced(function* (progress: Progress): Effect.fn.Return<void> {
  const request = Option.getOrUndefined(yield* Effect.serviceOption(McpSchema.McpRequestContext))
  const server = Option.getOrUndefined(yield* Effect.serviceOption(McpServer.McpServer))
  const progressToken = request?.requestMetadata?.["progressToken"]
  if (server && (Predicate.isString(progressToken) || Predicate.isNumber(progressToken))) {
    yield* server.notifications["notifications/progress"]({ progressToken, ...progress })
  }
})
