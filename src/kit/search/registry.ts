/** The server's tools as Effect's MCP server holds them, which includes those of extensions. */
import { Effect } from "effect"
import { McpSchema, McpServer } from "effect/ai"
import { stateOf } from "../internal/effectCore.ts"
import { list, record } from "../internal/json.ts"

export type Core = ReturnType<typeof stateOf>["core"]

export const SEARCH = "search_tools"
export const DESCRIBE = "describe_tool"
export const CALL_READ = "call_read_tool"
export const CALL_WRITE = "call_write_tool"

export const isOwn = (name: string): boolean =>
  [SEARCH, DESCRIBE, CALL_READ, CALL_WRITE].includes(name)

export const isReadOnly = ({ annotations }: McpSchema.Tool): boolean =>
  annotations?.readOnlyHint === true

/** An MCP App's tool can be meant for its view alone. */
export const isForModel = ({ _meta }: McpSchema.Tool): boolean => {
  const { visibility = ["model"] } = record(_meta?.["ui"])
  return list(visibility).includes("model")
}

/** What the current caller may find: the whole list as they would get it, without the search's own. */
export const findableTools: Effect.Effect<
  ReadonlyArray<McpSchema.Tool>,
  never,
  McpServer.McpServer | McpSchema.McpRequestContext
> = Effect.gen(function* () {
  const { core } = stateOf(yield* McpServer.McpServer)
  const request = yield* McpSchema.McpRequestContext
  const invocation = { clientId: request.clientId, protocol: request, requestContext: request }
  const tools = yield* Effect.orDie(core.tools.list(invocation))
  return tools.filter((tool) => !isOwn(tool.name) && isForModel(tool))
})
