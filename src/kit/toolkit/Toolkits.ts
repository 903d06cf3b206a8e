/** Between a server's tools and Effect's `Toolkit`, in both directions. */
import { Context, Effect, Layer, Record, Schema, type Scope } from "effect"
import { McpApps, McpSchema, Tool, Toolkit } from "effect/ai"
import { Access, CurrentSurface } from "../internal/Access.ts"
import * as McpToolkit from "../McpToolkit.ts"
import { Caller } from "../Policy.ts"
import type * as Server from "../Server.ts"
import * as Surface from "../Surface.ts"
import * as ToolCall from "../ToolCall.ts"
import { undoClientQuirks } from "../ToolInputSchema.ts"

/** Its arguments reach the server's own pipeline as they are, and a failure goes back to the model. */
const forModel = (call: ToolCall.ToolCall) => {
  const { description, inputSchema, name } = McpToolkit.describe(call)
  return Tool.dynamic(name, {
    description,
    parameters: inputSchema as ToolCall.ToolCall["inputSchema"],
    success: Schema.Unknown,
    failure: Schema.String,
    failureMode: "return"
  })
}

/** One of the server's tools, as a `LanguageModel` gets it. */
export type ModelTool = ReturnType<typeof forModel>

const isForModels = ({ tool: { annotations } }: ToolCall.ToolCall): boolean => {
  const { visibility = ["model"] } = Context.getOrUndefined(annotations, McpApps.ToolUi) ?? {}
  const optedOut = Context.get(annotations, Surface.OptOut)
  return visibility.includes("model") && !optedOut.includes("mcp")
}

/** A tool that builds its own content fails by setting `isError`. */
const toResult = ({ json = null, value }: ToolCall.Success): Effect.Effect<unknown, string> =>
  value instanceof McpSchema.CallToolResult && value.isError
    ? Effect.fail(value.content.flatMap((it) => (it.type === "text" ? it.text : [])).join("\n"))
    : Effect.succeed(json)

/**
 * The server's tools for a `LanguageModel`, with their handlers. It has the tools that the `Caller`
 * provided around it may see, or else those of the local user, and every call passes the policy.
 * A service that is already provided replaces the server's own.
 *
 * @example
 * const toolkit = yield* Toolkits.fromServer(server)
 * const response = yield* LanguageModel.generateText({ prompt: "What time is it in Oslo?", toolkit })
 */
export const fromServer = Effect.fnUntraced(function* (
  server: Server.Server
): Effect.fn.Return<Toolkit.WithHandler<Record<string, ModelTool>>, unknown, Scope.Scope> {
  const services = Context.mergeAll(
    Context.make(Caller, Caller.local),
    yield* Effect.context<never>(),
    yield* Layer.build(Surface.layerStandalone(server)),
    Context.make(CurrentSurface, "process")
  )
  const calls = yield* ToolCall.makeAll(server.tools).pipe(
    Effect.flatMap((all) => Access.use(({ list }) => list(all.filter(isForModels)))),
    Effect.provideContext(services)
  )
  const handle = (call: ToolCall.ToolCall) => (input: unknown) =>
    call.run(undoClientQuirks(input, call.exactSchema)).pipe(
      Effect.mapError(({ message }) => message),
      Effect.flatMap(toResult),
      Effect.scoped,
      Effect.provideContext(services)
    )
  const toolkit = Toolkit.make(...calls.map(forModel))
  const handlers = Record.fromIterableWith(calls, (call) => [call.tool.name, handle(call)])
  return yield* Effect.provideContext(toolkit, yield* toolkit.toHandlers(handlers))
})

/** MCP has no place for a result before the last one, or for a second form of it. */
const handlerContext: Toolkit.HandlerContext<Tool.Any> = {
  preliminary: () => Effect.void,
  modelOutput: () => Effect.void
}

/** A toolkit's layer puts each handler in the context, under the id of its tool. */
const toHandler = (tool: Tool.Any): ToolCall.Handler => ({
  tool,
  handle: (parameters) =>
    Effect.contextWith((current: Context.Context<never>) => {
      const { context, handler }: Tool.Handler<string> = current.mapUnsafe.get(tool.id)
      return Effect.provideContext(
        handler(parameters, handlerContext),
        Context.merge(context, current)
      )
    })
})

/**
 * Serves a `Toolkit` that you already have like the server's own tools: strictly, under its policy
 * and on every surface. `handlers` is the toolkit's layer, and may use the server's services.
 *
 * @example
 * // In src/extensions/index.ts:
 * export const weather = Toolkits.serve(WeatherToolkit, WeatherHandlers)
 */
export const serve = <Tools extends Record<string, Tool.Any>, R>(
  toolkit: Toolkit.Toolkit<Tools>,
  handlers: Layer.Layer<Tool.HandlersFor<NoInfer<Tools>>, unknown, R>
): Server.Extension<R | Tool.HandlerServices<Tools[keyof Tools]>> => ({
  layer: handlers as Layer.Layer<never, unknown, R>,
  tools: Object.values(toolkit.tools)
    // A model's provider or its client runs these, so they have no handler here.
    .filter((tool) => !Tool.isProviderDefined(tool) && !Tool.isClientExecuted(tool))
    .map(toHandler)
})
