import { type Cause, Context, Effect, Predicate, Stream } from "effect"
import { McpSchema } from "effect/ai"
import * as Access from "../internal/Access.ts"
import { outsideMcp } from "../internal/effectCore.ts"
import { elementsOf } from "../internal/seams.ts"
import type { Caller } from "../Policy.ts"
import type * as Server from "../Server.ts"
import * as Surface from "../Surface.ts"
import * as ToolCall from "../ToolCall.ts"
import * as CallError from "./CallError.ts"

/** A tool's pipeline, with an outcome that may leave the process. */
export interface SurfaceCall extends Omit<ToolCall.ToolCall, "run" | "runAdmitted"> {
  /** Gives the result as JSON, or `undefined` for a tool without one. */
  readonly run: (input: unknown) => Effect.Effect<unknown, CallError.CallError, Caller>
}

export const toCallError = (failure: ToolCall.Failure): CallError.CallError => {
  const { message } = failure
  switch (failure._tag) {
    case "InvalidParams":
      return new CallError.InvalidArguments({ message })
    case "UnknownTool":
      return new CallError.UnknownTool({ message })
    case "Forbidden":
      return new CallError.Forbidden({ message, scopes: failure.scopes })
    case "Failed":
      return new CallError.ToolFailed({
        message:
          failure.error instanceof McpSchema.InputRequired
            ? "This tool has a question, which only an MCP client can answer."
            : message,
        ...(Predicate.isString(failure.tag) && { tag: failure.tag }),
        ...(failure.fields && { fields: failure.fields })
      })
    case "Internal":
      return new CallError.InternalError({ message })
  }
}

/** A tool that builds its own content fails by setting `isError`. */
export const toJson = ({ json, value }: ToolCall.Success) => {
  if (!(value instanceof McpSchema.CallToolResult && value.isError)) return Effect.succeed(json)
  const texts = value.content.flatMap((block) => (block.type === "text" ? [block.text] : []))
  return Effect.fail(new CallError.ToolFailed({ message: texts.join("\n") || "The tool failed." }))
}

/** Runs a part of the pipeline as a surface other than MCP. */
export const on =
  (surface: Surface.Name) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    effect.pipe(
      Effect.provideService(McpSchema.McpRequestContext, outsideMcp),
      Effect.provideService(Access.CurrentSurface, surface)
    )

export const make = (call: ToolCall.ToolCall, surface: Surface.Name): SurfaceCall => ({
  ...call,
  run: (input) =>
    call
      .run(input)
      .pipe(Effect.mapError(toCallError), Effect.flatMap(toJson), Effect.scoped, on(surface))
})

/** The elements of a tool that streams, as JSON. */
export const stream = (
  call: Pick<SurfaceCall, "run">,
  input: unknown
): Stream.Stream<unknown, CallError.CallError, Caller> =>
  Stream.map(elementsOf(call.run(input)), ({ json }) => json)

/** Those that exist for the current caller. */
export const visible = <A extends Pick<SurfaceCall, "item">>(
  calls: ReadonlyArray<A>,
  surface: Surface.Name
): Effect.Effect<ReadonlyArray<A>, never, Caller> =>
  on(surface)(Effect.flatMap(Access.current, (access) => access.list(calls)))

/** The tools that a surface offers. */
export const forTools = (
  server: Server.Server,
  surface: Surface.Name
): Effect.Effect<ReadonlyArray<SurfaceCall>, Cause.IllegalArgumentError> =>
  Effect.map(ToolCall.makeAll(server.tools), (calls) =>
    calls
      .filter(({ tool }) => !Context.get(tool.annotations, Surface.OptOut).includes(surface))
      .map((call) => make(call, surface))
  )
