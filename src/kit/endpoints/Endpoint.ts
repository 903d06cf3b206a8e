import { Cause, Effect, Fiber, Pull, Schema, type Scope, Stream } from "effect"
import { Gate } from "../http/index.ts"
import { encodeJson } from "../internal/encoding.ts"
import { elementOf } from "../internal/seams.ts"
import type { Caller } from "../Policy.ts"
import * as Address from "../remote/Address.ts"
import type * as Server from "../Server.ts"
import * as Surface from "../Surface.ts"
import { type CallError, InternalError } from "../surface/CallError.ts"
import * as SurfaceCall from "../surface/SurfaceCall.ts"
import * as ToolCall from "../ToolCall.ts"

interface Unary extends SurfaceCall.SurfaceCall, Address.Address, Pick<Surface.Operation, "alias"> {
  readonly streams: false
}

interface Streaming extends Omit<SurfaceCall.SurfaceCall, "run">, Address.Address {
  readonly streams: true
  /** Gives each element as JSON. */
  readonly open: (
    input: unknown
  ) => Effect.Effect<Stream.Stream<unknown, CallError>, CallError, Caller | Gate | Scope.Scope>
}

/** What REST and RPC serve: a tool, or an operation of an extension. */
export type Endpoint = Unary | Streaming

const toStreaming = (
  call: ToolCall.ToolCall,
  operation: Surface.Operation,
  surface: Surface.Name
): Streaming => {
  const { tool } = operation
  const encode = encodeJson(tool.successSchema)
  const scrub = (cause: Cause.Cause<unknown>) =>
    Cause.hasInterruptsOnly(cause)
      ? Effect.interrupt
      : Effect.andThen(
          ToolCall.report(cause, `Stream ${tool.name}`),
          Effect.fail(SurfaceCall.toCallError(new ToolCall.Internal()))
        )
  return {
    ...call,
    ...Address.ofOperation(operation),
    tool,
    streams: true,
    open: Effect.fnUntraced(function* (input) {
      const { value } = yield* call
        .run(input)
        .pipe(Effect.mapError(SurfaceCall.toCallError), SurfaceCall.on(surface))
      const gate = yield* Gate
      return gate.whileAdmitted(value as Stream.Stream<unknown>).pipe(
        Stream.mapEffect((element) => encode(element)),
        Stream.catchCause((cause) => Stream.fromEffect(scrub(cause))),
        // The stream is read after the handler has returned.
        Stream.provideContext(yield* Effect.context<never>())
      ) as Stream.Stream<unknown, CallError>
    })
  }
}

/** How long a refusal may take and still get its own HTTP status. */
const STATUS_WAIT = "5 seconds"
const CUT_SHORT = "The stream was cut short, because the server is stopping or the token expired."

const openTool = Effect.fnUntraced(function* (call: SurfaceCall.SurfaceCall, input: unknown) {
  const gate = yield* Gate
  let isWhole = false
  const pull = yield* SurfaceCall.stream(call, input).pipe(
    Stream.onEnd(Effect.sync(() => (isWhole = true))),
    gate.whileAdmitted,
    Stream.onEnd(
      Effect.suspend(() => (isWhole ? Effect.void : new InternalError({ message: CUT_SHORT })))
    ),
    Stream.toPull
  )
  const first = yield* Effect.forkScoped(Pull.catchDone(pull, () => Effect.undefined))
  yield* Effect.timeoutOption(Fiber.join(first), STATUS_WAIT)
  return Stream.unwrap(
    Effect.map(Fiber.join(first), (head) =>
      head
        ? Stream.concat(Stream.fromArray(head), Stream.fromPull(Effect.succeed(pull)))
        : Stream.empty
    )
  )
})

const fromTool = (call: SurfaceCall.SurfaceCall): Endpoint => {
  const endpoint = { ...call, ...Address.ofTool(call.tool) }
  const element = elementOf(call.tool)
  if (element === undefined) return { ...endpoint, streams: false }
  const tool = call.tool.setSuccess(element)
  return { ...endpoint, tool, streams: true, open: (input) => openTool(call, input) }
}

const fromOperation = Effect.fnUntraced(function* (
  operation: Surface.Operation,
  surface: Surface.Name
) {
  const { alias, streams, tool } = operation
  // The pipeline passes a stream on as it is; its elements are encoded as they come.
  const calls = yield* ToolCall.makeAll(
    {
      operation: { ...operation, tool: streams ? tool.setSuccess(Schema.Any) : tool }
    },
    { item: Surface.itemOf(operation) }
  )
  return calls.map((call): Endpoint =>
    streams
      ? toStreaming(call, operation, surface)
      : { ...SurfaceCall.make(call, surface), ...Address.ofOperation(operation), alias, streams }
  )
})

export const makeAll = Effect.fnUntraced(function* (
  server: Server.Server,
  surface: Surface.Name
): Effect.fn.Return<ReadonlyArray<Endpoint>, Cause.IllegalArgumentError> {
  const tools = yield* SurfaceCall.forTools(server, surface)
  return [
    ...tools.map(fromTool),
    ...(yield* Effect.forEach(Surface.operationsOf(server), (it) =>
      fromOperation(it, surface)
    )).flat()
  ]
})
