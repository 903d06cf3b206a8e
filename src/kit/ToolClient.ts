import { Context, Effect, Layer, Record, type Scope, Stream } from "effect"
import { McpSchema, type Tool } from "effect/ai"
import { CurrentSurface } from "./internal/Access.ts"
import { argumentsJson } from "./internal/encoding.ts"
import { elementOf, elementsOf, type Reply, withEvents, type WithEvents } from "./internal/seams.ts"
import { Caller } from "./Policy.ts"
import type * as Server from "./Server.ts"
import * as Surface from "./Surface.ts"
import * as ToolCall from "./ToolCall.ts"

/** A tool index. A client needs none of its handlers. */
export type Tools = Readonly<Record<string, { readonly tool: Tool.Any }>>

/** What a caller sends, so a parameter with a default may be left out, and so may `{}`. */
export type Arguments<T> =
  {} extends Tool.ParametersEncoded<T>
    ? [args?: Tool.ParametersEncoded<T>]
    : [args: Tool.ParametersEncoded<T>]

/** Why a call in this process can fail, besides what its tool declares. */
export type Failure = Exclude<ToolCall.Failure, ToolCall.Failed>

/** A method for each export of src/tools/index.ts. */
export type ToolClient<Index extends Tools> = {
  readonly [Key in keyof Index]: (
    ...args: Arguments<Index[Key]["tool"]>
  ) => Reply<Index[Key]["tool"], Tool.Failure<Index[Key]["tool"]> | Failure>
}

/** Arguments in their wire form. */
export const toJson = (
  tool: Tool.Any,
  args: unknown
): Effect.Effect<unknown, McpSchema.InvalidParams> =>
  Effect.mapError(
    argumentsJson(tool.parametersSchema, args),
    (message) => new McpSchema.InvalidParams({ message })
  )

/**
 * Calls the tools in this process, with no transport, through the same pipeline as every surface.
 * The caller is the `Caller` provided around a call, or else the local user, who holds every scope.
 * A service that is already provided replaces the server's own.
 */
export const make = Effect.fnUntraced(function* <Index extends Server.Server["tools"]>(
  server: Server.Server<Index>
): Effect.fn.Return<WithEvents<ToolClient<Index>>, unknown, Scope.Scope> {
  const services = Context.mergeAll(
    Context.make(Caller, Caller.local),
    yield* Effect.context<never>(),
    yield* Layer.build(Surface.layerStandalone(server))
  )
  const served = yield* Effect.provideContext(ToolCall.makeAll(server.tools), services)
  const calls = new Map(served.map((call) => [call.tool, call]))

  const methods = Record.map(server.tools as Tools, ({ tool }) => {
    const run: ToolCall.ToolCall["run"] =
      calls.get(tool)?.run ?? (() => Effect.fail(ToolCall.Unknown.named(tool.name)))
    return (args: unknown = {}) => {
      const call = toJson(tool, args).pipe(
        Effect.flatMap(run),
        Effect.mapError((failure) => (failure._tag === "Failed" ? failure.error : failure)),
        Effect.scoped,
        Effect.provideService(CurrentSurface, "process"),
        Effect.updateContext((current: Context.Context<never>) => Context.merge(services, current))
      )
      return elementOf(tool)
        ? Stream.map(elementsOf(call), ({ value }) => value)
        : Effect.map(call, ({ value }) => value)
    }
  }) as unknown as ToolClient<Index>
  return withEvents(methods, { _tag: "InProcess", services })
})
