/** What a call of a task's tool does: it stores the task, and answers as its caller can take it. */
import { type Cause, Effect, Option, type Scope } from "effect"
import { RpcSchema } from "effect/rpc"
import { CurrentSurface } from "../internal/Access.ts"
import { RespondsAsync } from "../internal/seams.ts"
import type { Caller } from "../Policy.ts"
import type * as ToolCall from "../ToolCall.ts"
import { ToolRefusal } from "../ToolFailure.ts"
import { refused } from "./outcome.ts"
import { Exchange } from "./protocol.ts"
import { statusOf } from "./remote.ts"
import { Run } from "./Run.ts"
import { current } from "./Tasks.ts"
import { requestedWait, resumed, wait } from "./wait.ts"

const isClientAbort = (cause: Cause.Cause<unknown>): boolean =>
  cause.reasons.some(({ annotations }) => annotations.has(RpcSchema.ClientAbort.key))

const NEEDS_EXTENSION = ToolRefusal.refuse(
  "This tool needs a client with the Tasks extension of MCP revision 2026-07-28.",
  { hint: "Tell the user; calling it again will not help." }
)

/** `input` gives the arguments to store. It runs only if a task is to be created. */
export const respond = Effect.fnUntraced(function* <E, R>(
  tool: string,
  input: Effect.Effect<unknown, E, R>,
  requiresExtension: boolean
): Effect.fn.Return<ToolCall.Success, ToolCall.Failure | E, R | Caller | Scope.Scope> {
  const tasks = yield* current
  const surface = Option.isSome(yield* Effect.serviceOption(Run))
    ? "process"
    : yield* CurrentSurface
  const create = Effect.flatMap(input, (json) =>
    Effect.mapError(tasks.create(tool, json, surface === "mcp"), (error) =>
      refused(error, "TooManyTasks")
    )
  )

  if (surface === "rest" || (surface === "rpc" && (yield* RespondsAsync))) {
    return yield* statusOf(tasks, yield* create)
  }
  if (surface !== "mcp") {
    const task = yield* create
    // Nobody else knows the id. Over RPC, though, only a stopping server interrupts a call.
    return yield* Effect.onInterrupt(wait(tasks, task, { isNew: true, isMcp: false }), () =>
      surface === "rpc" ? Effect.void : tasks.cancel(task)
    )
  }

  const request = yield* Exchange
  const exchange = request?.tool === tool ? request : undefined
  if (exchange?.hasExtension) {
    exchange.task = yield* create
    return { value: undefined, json: undefined }
  }
  if (requiresExtension && !request?.hasExtension && (yield* requestedWait) === undefined) {
    if (exchange) exchange.lacksExtension = true
    return yield* refused(NEEDS_EXTENSION, "ToolRefusal")
  }
  const earlier = yield* resumed(tasks)
  const task = earlier?.tool === tool ? earlier : yield* create
  // A client that cancels the call wants the work stopped.
  return yield* Effect.onError(
    wait(tasks, task, { isNew: task !== earlier, isMcp: true }),
    (cause) => (isClientAbort(cause) ? tasks.cancel(task) : Effect.void)
  )
}, Effect.scoped)
