import { Clock, Effect, Exit, Layer, Schedule, Scope } from "effect"
import { Database } from "../../database/SqlDatabase.ts"
import { record } from "../../internal/json.ts"
import * as Server from "../../Server.ts"
import { deadline, McpTestError } from "../../testing/JsonRpcPeer.ts"
import {
  DEFAULT_TIMEOUT,
  type Fields,
  type ToolResult,
  toToolResult
} from "../../testing/McpConnection.ts"
import * as McpHarness from "../../testing/McpHarness.ts"
import { EXTENSION } from "../protocol.ts"
import type { STATUSES } from "../Task.ts"

/** A task as `tasks/get` gives it. */
export interface Task extends Fields {
  readonly taskId: string
  readonly status: (typeof STATUSES)[number]
  readonly statusMessage?: string
  readonly inputRequests?: Readonly<Record<string, Fields>>
}

type Reply<A> = Effect.Effect<A, McpTestError>

/** A server whose tasks a test can start and follow, as `make` returns it. */
export interface TaskHarness {
  /** The client of the server that is running now. */
  readonly client: Effect.Effect<McpHarness.McpHarness>
  /** Calls a tool, and gives the id of its task. */
  readonly start: (tool: string, args?: Fields) => Reply<string>
  readonly get: (taskId: string) => Reply<Task>
  /** Polls until the task is as wanted, or has finished. */
  readonly until: (taskId: string, isWanted: (task: Task) => boolean) => Reply<Task>
  /** Waits for the tool's result. Fails if the task is cancelled, or fails with a defect. */
  readonly result: (taskId: string) => Reply<ToolResult>
  /** Waits for the task's next form, and fills it in. */
  readonly answer: (taskId: string, content: Fields) => Reply<void>
  readonly cancel: (taskId: string) => Reply<void>
  /** Stops the server, which interrupts its tasks, and starts it again on the same database. */
  readonly restart: Reply<void>
}

const isFinished = ({ status }: Task) => status !== "working" && status !== "input_required"

const unexpected = (what: string, got: unknown) =>
  new McpTestError({
    reason: "ErrorResponse",
    message: `Expected ${what}, but got ${JSON.stringify(got)}`
  })

/**
 * Runs the server in this process, with a client that has the Tasks extension and can be asked.
 *
 * @example
 * const tasks = yield* TaskHarness.make(server)
 * const taskId = yield* tasks.start("export_notes", { folder: "work" })
 * yield* tasks.restart
 * expect((yield* tasks.result(taskId)).isError).toBe(false)
 */
export const make = Effect.fnUntraced(function* (
  server: Server.Server,
  options: Omit<McpHarness.Options, "protocol"> = {}
): Effect.fn.Return<TaskHarness, unknown, Scope.Scope> {
  // A test's database is empty each time that it is opened, so it has to outlive the server.
  const services = Object.values(server.services).filter(({ key }) => key === Database.key)
  const database = yield* Layer.build(
    Server.layerServices({ ...server, services: { ...services } as never })
  )
  const parent = yield* Effect.scope
  const context = yield* Effect.context<never>()
  const capabilities = { elicitation: {}, ...options.capabilities, extensions: { [EXTENSION]: {} } }
  const launch = Effect.gen(function* () {
    const scope = yield* Scope.fork(parent)
    const client = yield* McpHarness.make(server, {
      ...options,
      protocol: "2026-07-28",
      capabilities
    }).pipe(Scope.provide(scope), Effect.provideContext(database), Effect.provideContext(context))
    return { client, scope }
  })
  let running = yield* launch

  const request = (method: string, params: Fields) =>
    Effect.suspend(() => running.client.request(method, params))
  const get = (taskId: string) => request("tasks/get", { taskId }) as Reply<Task>
  const until: TaskHarness["until"] = (taskId, isWanted) =>
    get(taskId).pipe(
      Effect.repeat({
        until: (task) => isWanted(task) || isFinished(task),
        schedule: Schedule.spaced("10 millis")
      }),
      Effect.provideService(Clock.Clock, Clock.Clock.defaultValue()),
      Effect.raceFirst(deadline(`the task ${taskId}`, options.timeout ?? DEFAULT_TIMEOUT))
    )

  return {
    client: Effect.sync(() => running.client),
    get,
    until,
    start: (name, args = {}) =>
      Effect.flatMap(request("tools/call", { name, arguments: args }), (reply) =>
        reply["resultType"] === "task"
          ? Effect.succeed(String(reply["taskId"]))
          : unexpected("a task", reply)
      ),
    result: (taskId) =>
      Effect.flatMap(until(taskId, isFinished), (task) =>
        task.status === "completed"
          ? Effect.succeed(toToolResult(record(task["result"])))
          : unexpected("a completed task", task)
      ),
    answer: Effect.fnUntraced(function* (taskId, content) {
      const task = yield* until(taskId, ({ status }) => status === "input_required")
      const [key] = Object.keys(task.inputRequests ?? {})
      if (key === undefined) return yield* unexpected("a question", task)
      const inputResponses = { [key]: { action: "accept", content } }
      yield* request("tasks/update", { taskId, inputResponses })
    }),
    cancel: (taskId) => Effect.asVoid(request("tasks/cancel", { taskId })),
    restart: Effect.gen(function* () {
      yield* Scope.close(running.scope, Exit.void)
      running = yield* launch
    })
  }
})
