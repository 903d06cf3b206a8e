/** Waiting for a task inside a request, for callers that lack the Tasks extension. */
import { Clock, Effect, Option, Predicate, Record, Schema, type Scope } from "effect"
import { McpSchema } from "effect/ai"
import { record } from "../internal/json.ts"
import { Stopping, TASK_META_KEY, TASK_STATE_PREFIX } from "../internal/seams.ts"
import * as McpProgress from "../McpProgress.ts"
import type { Caller } from "../Policy.ts"
import * as ToolCall from "../ToolCall.ts"
import { ToolRefusal } from "../ToolFailure.ts"
import { refused, toResult } from "./outcome.ts"
import { describeProgress, openQuestions, type Task } from "./Task.ts"
import { notFound, type Tasks } from "./Tasks.ts"

/** What the model gets in place of the result, when a task takes longer than a call may. */
export const Pending = Schema.Struct({
  taskId: Schema.String,
  status: Schema.Literal("working"),
  message: Schema.String
})

const pending = ({ id, progress }: Task): ToolCall.Success => {
  const json: typeof Pending.Type = {
    taskId: id,
    status: "working",
    message: `The task is still running${progress ? ` (${describeProgress(progress)})` : ""}. Call wait_for_task with this taskId to get its result, or cancel_task to stop it. Do not start it again.`
  }
  const value = new McpSchema.CallToolResult({
    isError: false,
    content: [{ type: "text", text: JSON.stringify(json) }],
    structuredContent: json,
    _meta: { [TASK_META_KEY]: { taskId: id, ...(progress && { progress: { ...progress } }) } }
  })
  return { json, value }
}

/** Our own clients follow a task themselves, and want to hear of it sooner than a model does. */
export const requestedWait: Effect.Effect<number | undefined> = Effect.map(
  Effect.serviceOption(McpSchema.McpRequestContext),
  (request) => {
    const { waitMs } = record(Option.getOrUndefined(request)?.requestMetadata?.[TASK_META_KEY])
    return Predicate.isNumber(waitMs) ? waitMs : undefined
  }
)

/** The task whose questions the current request answers, if it repeats an earlier call. */
export const resumed = Effect.fnUntraced(function* (
  tasks: Tasks["Service"]
): Effect.fn.Return<Task | undefined, ToolCall.Failure, Caller> {
  const request = Option.getOrUndefined(yield* Effect.serviceOption(McpSchema.McpRequestContext))
  if (!request?.requestState?.startsWith(TASK_STATE_PREFIX)) return undefined
  const { id } = yield* Effect.tap(
    tasks.read(request.requestState.slice(TASK_STATE_PREFIX.length)),
    (task) => tasks.answer(task, request.inputResponses ?? {})
  )
  return yield* tasks.read(id)
})

const sendTo = (
  client: McpSchema.McpReverseClient,
  { method, params }: McpSchema.McpInputRequest
) => {
  const exchange = <P, A>(
    Params: Schema.Codec<P, unknown>,
    Answer: Schema.Codec<A, unknown>,
    send: (params: P) => Effect.Effect<A, unknown>
  ) =>
    // With sessions, a question that sends the user to a URL needs this id. The others drop it.
    Schema.decodeUnknownEffect(Schema.toCodecJson(Params))({
      ...params,
      elicitationId: crypto.randomUUID()
    }).pipe(Effect.flatMap(send), Effect.flatMap(Schema.encodeEffect(Schema.toCodecJson(Answer))))
  if (method === "roots/list")
    return exchange(Schema.Unknown, McpSchema.ListRootsResult, () => client.listRoots())
  return method === "elicitation/create"
    ? exchange(McpSchema.ElicitRequestParams, McpSchema.ElicitResult, client.elicit)
    : exchange(
        McpSchema.CreateMessage.payloadSchema,
        McpSchema.CreateMessageResult,
        client.createMessage
      )
}

/** Puts the task's open questions to the client, in the way of its revision. */
const ask = Effect.fnUntraced(function* (
  tasks: Tasks["Service"],
  task: Task
): Effect.fn.Return<void, ToolCall.Failure> {
  const inputRequests = openQuestions(task)
  const session = yield* Effect.serviceOption(McpSchema.McpServerClient)
  if (Option.isNone(session)) {
    const error = new McpSchema.InputRequired({
      inputRequests,
      requestState: TASK_STATE_PREFIX + task.id
    })
    return yield* new ToolCall.Failed({
      message: "The task has a question.",
      tag: undefined,
      error
    })
  }
  // The question stays open, since the client may only have gone away.
  const unanswered = ToolRefusal.refuse(
    `The task waits for an answer that the client did not give.`,
    {
      hint: "Tell the user. To stop the task, call cancel_task. To ask again:",
      suggestedTool: "wait_for_task",
      suggestedArgs: { taskId: task.id }
    }
  )
  for (const [key, request] of Object.entries(inputRequests)) {
    const answer = yield* session.value.getClient.pipe(
      Effect.flatMap((client) => sendTo(client, request)),
      Effect.scoped,
      Effect.mapError(() => refused(unanswered, "ToolRefusal"))
    )
    yield* tasks.answer(task, { [key]: answer })
  }
})

/**
 * Starts a new task, passes its progress on, and gives its result. For an MCP client it also passes
 * questions on, and gives the task's id after `MCP_TASK_WAIT`, or when the server begins to stop.
 */
export const wait = Effect.fnUntraced(
  function* (
    tasks: Tasks["Service"],
    first: Task,
    { isMcp, isNew }: { readonly isMcp: boolean; readonly isNew: boolean }
  ): Effect.fn.Return<ToolCall.Success, ToolCall.Failure, Scope.Scope> {
    const next = yield* tasks.watch(first)
    if (isNew) yield* tasks.start(first)
    const waitMillis = Math.min(tasks.settings.waitMillis, (yield* requestedWait) ?? Infinity)
    const deadline = isMcp ? Date.now() + waitMillis : Infinity
    const asked = new Set<string>()
    let reported = -Infinity

    const follow = Effect.gen(function* () {
      let task = yield* next
      while (task) {
        // MCP wants progress to grow, and a resumed task reports its first steps again.
        if (task.progress && task.progress.progress > reported) {
          reported = task.progress.progress
          yield* McpProgress.report(task.progress)
        }
        if (task.outcome) return yield* toResult(task.outcome, tasks.handlers.get(task.tool)?.tool)
        const questions = Record.filter(task.questions, (_, key) => !asked.has(key))
        const open = Object.keys(openQuestions({ ...task, questions }))
        for (const key of open) asked.add(key)
        if (open.length > 0) yield* ask(tasks, { ...task, questions })
        const left = deadline - Date.now()
        const update = left > 0 ? yield* Effect.timeoutOption(next, left) : Option.none()
        if (Option.isNone(update)) return pending(task)
        task = update.value
      }
      return yield* notFound(first.id)
    })
    return yield* isMcp
      ? Effect.raceFirst(follow, Effect.as(yield* Stopping, pending(first)))
      : follow
  },
  Effect.provideService(Clock.Clock, Clock.Clock.defaultValue())
)
