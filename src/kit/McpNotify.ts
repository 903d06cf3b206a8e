import { Effect, Option, type Schema } from "effect"
import { McpSchema, McpServer } from "effect/ai"
import { UpdateRelay } from "./internal/seams.ts"

/**
 * Sends a log message to the client of the current call, if it asked for this level.
 * `Effect.logInfo` goes to the server's own log, which no client sees. Protocol version 2026-07-28
 * deprecates these messages, so a new server uses that log, and `McpProgress` for the user.
 */
export const log = Effect.fnUntraced(function* (
  level: McpSchema.LoggingLevel,
  data: Schema.Json
): Effect.fn.Return<void> {
  const server = yield* Effect.serviceOption(McpServer.McpServer)
  // Outside an MCP request, Effect would send the message to every client.
  const request = yield* Effect.serviceOption(McpSchema.McpRequestContext)
  if (Option.isSome(server) && Option.isSome(request)) {
    yield* server.value.notifications["notifications/message"]({ level, data })
  }
})

/**
 * Tells the clients that have subscribed to a resource to read it again. With the database feature it
 * reaches those of every replica, and inside a transaction it waits for the commit.
 */
export const resourceUpdated = Effect.fnUntraced(function* (uri: string): Effect.fn.Return<void> {
  const relay = yield* Effect.serviceOption(UpdateRelay)
  if (Option.isSome(relay)) return yield* relay.value(uri)
  const server = yield* Effect.serviceOption(McpServer.McpServer)
  if (Option.isSome(server)) {
    yield* server.value.notifications["notifications/resources/updated"]({ uri })
  }
})

/**
 * Tells the clients of this process to fetch a list again, for example when the answer of a
 * `visible` rule has changed.
 */
export const listChanged = Effect.fnUntraced(function* (
  list: "tools" | "prompts" | "resources"
): Effect.fn.Return<void> {
  const server = yield* Effect.serviceOption(McpServer.McpServer)
  if (Option.isSome(server))
    yield* server.value.notifications[`notifications/${list}/list_changed`]({})
})
