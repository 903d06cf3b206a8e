import { Context, type Duration, Effect, Schema, Stream } from "effect"
import type { McpSchema, Tool } from "effect/ai"
import { encodeJson } from "../internal/encoding.ts"
import { Deliver, type Streamed } from "../internal/seams.ts"
import type * as Policy from "../Policy.ts"
import type * as ToolCall from "../ToolCall.ts"

/** How much of a stream is collected for an MCP client, which gets a single result. */
export interface Limits {
  readonly elements: number
  /** Of the elements' JSON. */
  readonly characters: number
  readonly duration: Duration.Input
}

/** Clients give up on a call after a minute. */
const DEFAULT_LIMITS: Limits = { elements: 1000, characters: 1_000_000, duration: "50 seconds" }

/**
 * How much of a stream MCP collects. At the first limit that is reached, the stream is stopped and
 * the result says `truncated: true`. The other surfaces have no limit.
 *
 * @example
 * Tool.make("tail_log", { ... }).annotate(ToolStream.Limit, { elements: 200, duration: "5 seconds" })
 */
export const Limit = Context.Reference<Partial<Limits>>("kit/ToolStream/Limit", {
  defaultValue: () => ({})
})

const Truncated = Schema.Boolean.annotate({ description: "Whether the rest was left out" })

/** `truncated` comes first, where a client that cuts a long result leaves it. */
const collected = <Element extends Schema.Constraint>(element: Element) =>
  Object.assign(Schema.Struct({ truncated: Truncated, items: Schema.Array(element) }), {
    "~element": element
  } satisfies Streamed<Element>)

/** The tool as it is served: its result is the collected elements. */
export type Streaming<T> =
  T extends Tool.Tool<infer Name, infer Config, infer Requirements>
    ? Tool.Tool<
        Name,
        {
          readonly parameters: Config["parameters"]
          readonly success: ReturnType<typeof collected<Config["success"]>>
          readonly failure: Config["failure"]
          readonly failureMode: Config["failureMode"]
        },
        Requirements
      >
    : never

type Elements = Stream.Stream<ToolCall.Success, unknown, unknown>

const collect = Effect.fnUntraced(function* (elements: Elements, limits: Limits) {
  const items: Array<unknown> = []
  let characters = 0
  let isFull = false
  const add = ({ json, value }: ToolCall.Success): boolean => {
    characters += JSON.stringify(json).length
    isFull = items.length >= limits.elements || characters > limits.characters
    if (!isFull) items.push(value)
    return !isFull
  }
  const truncated = yield* Stream.runForEachWhile(elements, (it) =>
    Effect.sync(() => add(it))
  ).pipe(
    Effect.map(() => isFull),
    Effect.timeoutOrElse({ duration: limits.duration, orElse: () => Effect.succeed(true) })
  )
  return { truncated, items }
})

/**
 * `McpToolkit.handler` for a function that returns a `Stream`. The tool's `success` is one element.
 * REST, RPC, the typed clients and the command line pass each on as it comes, and stop the stream
 * when their reader leaves. MCP collects them, up to `Limit`.
 *
 * @example
 * const Count = Tool.make("count", { parameters: Schema.Struct({ to: Schema.Int }), success: Schema.Int })
 * export const count = ToolStream.handler(Count, ({ to }) => Stream.range(1, to))
 */
export const handler = <T extends Tool.Any, R = never, RVisible = never, RAuthorize = never>(
  tool: T,
  handle: (
    parameters: Tool.Parameters<T>
  ) => Stream.Stream<
    Tool.Success<T>,
    Tool.Failure<T> | McpSchema.InvalidParams | Policy.Forbidden,
    R
  >,
  rules?: Omit<Policy.Rules<Tool.Parameters<T>, RVisible, RAuthorize>, "scopes">
): ToolCall.Handler<
  Streaming<T>,
  R | RAuthorize | Policy.BeforeHook<RVisible> | Tool.SchemaServices<T>
> => {
  const encode = encodeJson(tool.successSchema)
  const limits = { ...DEFAULT_LIMITS, ...Context.get(tool.annotations, Limit) }
  const run = Effect.fnUntraced(function* (parameters: Tool.Parameters<T>) {
    const elements: Elements = Stream.mapEffect(handle(parameters), (value) =>
      Effect.map(Effect.orDie(encode(value)), (json) => ({ value, json }))
    )
    const deliver = yield* Deliver
    if (deliver === undefined) return yield* collect(elements, limits)
    yield* Stream.runForEach(elements, deliver)
    return { truncated: false, items: [] }
  })
  return { ...rules, tool: tool.setSuccess(collected(tool.successSchema)), handle: run } as never
}
