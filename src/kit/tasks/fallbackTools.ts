/** The tools with which a model follows a task, when its client lacks the Tasks extension. */
import { Effect, Schema } from "effect"
import { McpSchema, Tool } from "effect/ai"
import * as Access from "../internal/Access.ts"
import type { Caller } from "../Policy.ts"
import * as Surface from "../Surface.ts"
import * as ToolCall from "../ToolCall.ts"
import { STATUSES, summary } from "./Task.ts"
import { current, type Tasks } from "./Tasks.ts"
import { resumed, wait } from "./wait.ts"

const parameters = Schema.Struct({
  taskId: Schema.String.annotate({ description: "The taskId that a tool returned" })
})

const WaitForTask = Tool.make("wait_for_task", {
  description:
    "Wait for a task that another tool started, and get that tool's result. If the task is still running, call this again.",
  parameters,
  success: McpSchema.CallToolResult
})
  .annotate(Tool.Readonly, true)
  .annotate(Tool.Idempotent, true)
  .annotate(Tool.OpenWorld, false)

const CancelTask = Tool.make("cancel_task", {
  description: "Stop a task that another tool started. What it has already done is not undone.",
  parameters,
  success: Schema.Struct({ taskId: Schema.String, status: Schema.Literals(STATUSES) })
})
  .annotate(Tool.Destructive, true)
  .annotate(Tool.Idempotent, true)
  .annotate(Tool.OpenWorld, false)

/** They are hidden from a caller who sees none of the tools that start tasks. */
const visible = Effect.fnUntraced(function* () {
  const { handlers } = yield* current
  const entries = [...handlers.values()].map((it) => ({ item: ToolCall.itemOf(it.tool, it) }))
  return entries.length === 0 || (yield* (yield* Access.current).list(entries)).length > 0
})

const handler = <T extends Tool.Any>(
  tool: T,
  respond: (
    tasks: Tasks["Service"],
    taskId: string
  ) => Effect.Effect<ToolCall.Success, ToolCall.Failure, Caller>
): ToolCall.Handler<T, never> => ({
  tool: tool.annotate(Surface.OptOut, ["rest", "rpc", "cli"]) as T,
  // As operations they escape MCP_TOOLSETS and the like. The task's own tool decides who may use them.
  item: { kind: "operation", name: tool.name, scopes: [], visible },
  handle: () => Effect.void,
  respond: ({ taskId }: typeof parameters.Type) =>
    Effect.flatMap(current, (tasks) => respond(tasks, taskId))
})

/** The tool `wait_for_task`, for src/tools/index.ts. */
export const waitForTask = handler(
  WaitForTask,
  Effect.fnUntraced(function* (tasks, taskId) {
    const answered = yield* resumed(tasks)
    const task = answered?.id === taskId ? answered : yield* tasks.read(taskId)
    return yield* wait(tasks, task, { isNew: false, isMcp: true })
  }, Effect.scoped)
)

/** The tool `cancel_task`, for src/tools/index.ts. */
export const cancelTask = handler(
  CancelTask,
  Effect.fnUntraced(function* (tasks, taskId) {
    const { status } = summary(yield* tasks.cancel(yield* tasks.read(taskId)))
    const json = { taskId, status }
    return { json, value: json }
  })
)
