import { Effect, Schema } from "effect"
import type { McpSchema, Tool } from "effect/ai"
import { Deferral } from "../internal/seams.ts"
import type * as Policy from "../Policy.ts"
import type * as ToolCall from "../ToolCall.ts"
import { deferral } from "./follow.ts"
import { respond } from "./respond.ts"
import { Run } from "./Run.ts"

/** What steps need. Only the handler of a task has it. */
export type { Run }

type Declared<T> = Tool.Failure<T> | McpSchema.InvalidParams | Policy.Forbidden

/** The options of `handler`. */
export interface Options<T, RVisible, RAuthorize, RBefore> extends Omit<
  Policy.Rules<Tool.Parameters<T>, RVisible, RAuthorize>,
  "scopes"
> {
  /** Refuses an MCP client that lacks the Tasks extension, where it would otherwise get the fallback. */
  readonly requiresExtension?: boolean | undefined
  /**
   * Runs within the call, before there is a task, and gives the arguments that the task starts with.
   * Use it to refuse a call at once, or to ask for what is missing with `McpAsk`.
   */
  readonly before?:
    | ((parameters: Tool.Parameters<T>) => Effect.Effect<Tool.Parameters<T>, Declared<T>, RBefore>)
    | undefined
}

/**
 * `McpToolkit.handler` for work that takes long. Each call is stored as a task, which survives a
 * restart: the function then runs again from its start, and skips the steps that it had finished.
 *
 * @example
 * export const exportNotes = McpTask.handler(
 *   ExportNotes,
 *   Effect.fn(function* ({ folder }) {
 *     const ids = yield* McpTask.step("list", listNotes(folder))
 *     return { url: yield* McpTask.step("upload", upload(ids)) }
 *   })
 * )
 */
export const handler = <
  T extends Tool.Any,
  R = never,
  RVisible = never,
  RAuthorize = never,
  RBefore = never
>(
  tool: T,
  handle: (
    parameters: Tool.Parameters<T>
  ) => Effect.Effect<NoInfer<Tool.Success<T>>, NoInfer<Declared<T>>, R>,
  options: Options<T, RVisible, RAuthorize, RBefore> = {}
): ToolCall.Handler<
  T,
  Exclude<R, Run> | RAuthorize | RBefore | Policy.BeforeHook<RVisible> | Tool.SchemaServices<T>
> => {
  const { before, requiresExtension = false, ...rules } = options
  const encode = (parameters: unknown) =>
    Effect.orDie(Schema.encodeUnknownEffect(Schema.toCodecJson(tool.parametersSchema))(parameters))
  const task: ToolCall.Handler = {
    ...rules,
    tool: tool.annotate(Deferral, deferral),
    handle,
    respond: (parameters: Tool.Parameters<T>, input) =>
      respond(
        tool.name,
        before
          ? Effect.flatMap(
              Effect.suspend(() => before(parameters)),
              encode
            )
          : Effect.succeed(input ?? {}),
        requiresExtension
      )
  }
  return task as never
}

/** Without a schema, a step gives JSON or nothing. */
const Plain = Schema.UndefinedOr(Schema.Json)

/**
 * A part of a task whose result is stored, so that it is not run again after a restart. A step that
 * was cut off runs again from its start. Each step of a task needs its own name. For a result that
 * is not plain JSON, such as a `Date`, pass its schema.
 *
 * @example
 * const count = yield* McpTask.step("count", countNotes)
 * const since = yield* McpTask.step("start", DateTime.now, Schema.DateTimeUtc)
 */
export function step<A extends Schema.Json | void, E, R>(
  name: string,
  work: Effect.Effect<A, E, R>
): Effect.Effect<A, E, R | Run>
export function step<S extends Schema.Constraint, E, R>(
  name: string,
  work: Effect.Effect<NoInfer<S["Type"]>, E, R>,
  schema: S
): Effect.Effect<S["Type"], E, R | Run | S["EncodingServices"] | S["DecodingServices"]>
export function step(
  name: string,
  work: Effect.Effect<unknown, unknown, unknown>,
  schema?: Schema.Constraint
): Effect.Effect<unknown, unknown, unknown> {
  const codec = schema ? Schema.toCodecJson(schema) : Plain
  const orDie = Effect.catch(({ message }: Schema.SchemaError) =>
    Effect.die(new Error(`The result of the step "${name}" does not fit its schema.\n${message}`))
  )
  // The first run gets the result as it was stored too, so that a later run sees no difference.
  const stored = work.pipe(
    Effect.flatMap((value) => orDie(Schema.encodeUnknownEffect(codec)(value))),
    Effect.map((value) => JSON.stringify({ value }))
  )
  return Effect.flatMap(
    Run.use((run) => run.step(name, stored)),
    (text) => orDie(Schema.decodeUnknownEffect(codec)(JSON.parse(text).value))
  )
}

/** The task's id, which is the same in every run. It makes a good idempotency key. */
export const id: Effect.Effect<string, never, Run> = Run.useSync((run) => run.taskId)

/**
 * A handler is interrupted both when its task is cancelled and when the server stops. In a
 * finalizer, this tells which: after a stop, the task goes on later and still needs its files.
 *
 * @example
 * yield* Effect.addFinalizer(() => Effect.when(deleteDraft, McpTask.isCancelled))
 */
export const isCancelled: Effect.Effect<boolean, never, Run> = Run.useSync((run) =>
  run.isCancelled()
)
