import { Context, type Effect, Layer, type Stream } from "effect"
import { McpSchema, McpServer, type Tool } from "effect/ai"
import * as Server from "./Server.ts"
import type * as ToolCall from "./ToolCall.ts"

/** A way into the tools other than MCP. Each is a feature of the same name. */
export type Name = "rest" | "rpc" | "cli"

/** The surfaces that do not offer a tool: `.annotate(Surface.OptOut, ["rest"])`. */
export const OptOut = Context.Reference<ReadonlyArray<Name>>("kit/Surface/OptOut", {
  defaultValue: () => []
})

/**
 * Something other than a tool that REST offers at `/api/<path>` and RPC under the tag `<path>`.
 * Its `tool` holds the schemas and scopes, and is not listed over MCP.
 */
export interface Operation<
  T extends Tool.Any = Tool.Any,
  Streams extends boolean = boolean
> extends ToolCall.Handler<T> {
  readonly path: string
  readonly streams: Streams
}

export interface Extension<R = unknown> extends Server.Extension<R> {
  /** A function, so that stdio does not pay for them. */
  readonly operations: () => ReadonlyArray<Operation>
}

export const operationsOf = ({ extensions }: Server.Server): ReadonlyArray<Operation> =>
  Object.values<Partial<Extension>>(extensions).flatMap(
    (extension) => extension.operations?.() ?? []
  )

type Refusal<T> = Tool.Failure<T> | McpSchema.InvalidParams | ToolCall.Forbidden

export const operation = <T extends Tool.Any>(
  path: string,
  tool: T,
  handle: (parameters: Tool.Parameters<T>) => Effect.Effect<Tool.Success<T>, Refusal<T>, unknown>
): Operation<T, false> => ({ path, tool, handle, streams: false })

/**
 * The tool's `success` is one element. It refuses before it streams, while a status can be sent.
 */
export const streamOperation = <T extends Tool.Any>(
  path: string,
  tool: T,
  handle: (
    parameters: Tool.Parameters<T>
  ) => Effect.Effect<Stream.Stream<Tool.Success<T>, never, unknown>, Refusal<T>, unknown>
): Operation<T, true> => ({ path, tool, handle, streams: true })

/** What a handler learns of a caller that is no MCP client: it can be asked nothing. */
export const requestContext: McpSchema.McpRequestContext["Service"] = {
  clientId: -1,
  protocolVersion: "2026-07-28",
  clientCapabilities: {}
}

/** What handlers need where no MCP transport runs. */
export const layerStandalone = (server: Server.Server): Layer.Layer<never, unknown> =>
  Layer.mergeAll(
    Server.layerServices(server),
    Layer.fresh(McpServer.McpServer.layer),
    Layer.succeed(McpSchema.McpRequestContext, requestContext)
  )
