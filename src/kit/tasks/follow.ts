/** How a typed client follows a task. It also runs in a browser, so it imports nothing of the server. */
import { Effect, Predicate, Schedule, Schema } from "effect"
import type { Deferral } from "../internal/seams.ts"
import * as McpProgress from "../McpProgress.ts"
import { CallError } from "../surface/CallError.ts"
import { STATUSES } from "./Task.ts"

/** What REST and RPC say of a task. */
export const TaskStatus = Schema.Struct({
  taskId: Schema.String,
  status: Schema.Literals(STATUSES),
  statusUrl: Schema.String.annotate({ description: "GET it to poll, or DELETE it to cancel" }),
  statusMessage: Schema.optionalKey(Schema.String),
  progress: Schema.optionalKey(
    Schema.Struct({
      progress: Schema.Finite,
      total: Schema.optionalKey(Schema.Finite),
      message: Schema.optionalKey(Schema.String)
    })
  ),
  createdAt: Schema.String,
  lastUpdatedAt: Schema.String,
  ttlMs: Schema.Int,
  pollIntervalMs: Schema.Int,
  result: Schema.optionalKey(Schema.Json.annotate({ description: "What the tool returned" })),
  error: Schema.optionalKey(Schema.toEncoded(CallError))
})

/** A lost connection, the rate limit or a server that is restarting. */
const mayPass = (error: unknown): boolean =>
  Predicate.isTagged(error, "Refused") && Predicate.hasProperty(error, "status")
    ? error.status === 429 || Number(error.status) >= 500
    : !Schema.is(CallError)(error)

const PATIENCE = { while: mayPass, schedule: Schedule.spaced("1 second"), times: 120 }

export const deferral: Deferral = {
  accepted: TaskStatus,
  follow: Effect.fnUntraced(function* (accepted, send) {
    const decode = Schema.decodeUnknownEffect(TaskStatus)
    let task = yield* decode(accepted)
    let reported = -Infinity
    for (let delay = 10; ; delay = Math.min(2 * delay, task.pollIntervalMs)) {
      if (task.progress && task.progress.progress > reported) {
        reported = task.progress.progress
        yield* McpProgress.report(task.progress)
      }
      if (task.error) return yield* Effect.fail(yield* Schema.decodeEffect(CallError)(task.error))
      if (task.status === "completed") return task.result
      yield* Effect.sleep(delay)
      task = yield* decode(
        yield* Effect.retry(send("tasks/get", { taskId: task.taskId }), PATIENCE)
      )
    }
  })
}
