/** Adds the Tasks extension, SEP-2663, to Effect's adapter for revision 2026-07-28. */
import { Context, Effect, Predicate, Schema } from "effect"
import { type McpProtocol, McpSchema } from "effect/ai"
import * as Methods from "../extension/Methods.ts"
import { OnRefusal } from "../internal/Access.ts"
import { record } from "../internal/json.ts"
import * as McpToolkit from "../McpToolkit.ts"
import type { Caller } from "../Policy.ts"
import * as ToolCall from "../ToolCall.ts"
import { toResult } from "./outcome.ts"
import { openQuestions, summary, type Task } from "./Task.ts"
import { current, type Tasks } from "./Tasks.ts"

export const EXTENSION = "io.modelcontextprotocol/tasks"

/** The `tools/call` request that is being served. A task's tool notes here how to answer it. */
export interface Exchange {
  /** Another tool may call a task's tool, and must get a result. */
  readonly tool: unknown
  readonly hasExtension: boolean
  task?: Task
  lacksExtension?: boolean
}

export const Exchange = Context.Reference<Exchange | undefined>("kit/tasks/Exchange", {
  defaultValue: () => undefined
})

const codes = { Forbidden: -32003, MissingCapability: -32021, Invalid: -32602, Internal: -32603 }

const declaresExtension = (params: unknown): boolean => {
  const declared = record(record(params)["_meta"])["io.modelcontextprotocol/clientCapabilities"]
  return Object.hasOwn(record(record(declared)["extensions"]), EXTENSION)
}

const missingExtension = (subject: string) =>
  Methods.badRequest({
    code: codes.MissingCapability,
    message: `${subject} needs a client that declares the extension ${EXTENSION}.`,
    data: { requiredCapabilities: { extensions: { [EXTENSION]: {} } } }
  })

const toError = (failure: ToolCall.Failure): Effect.Effect<never, Methods.ErrorObject> => {
  const { _tag, message } = failure
  if (_tag !== "Forbidden")
    return Effect.fail({ code: _tag === "Internal" ? codes.Internal : codes.Invalid, message })
  return Effect.andThen(
    OnRefusal.useSync((tell) => tell(failure)),
    Effect.fail({ code: codes.Forbidden, message, data: { scopes: failure.scopes } })
  )
}

const encodeResult = Schema.encodeSync(Schema.toCodecJson(McpSchema.CallToolResult))

const detailsOf = Effect.fnUntraced(function* (tasks: Tasks["Service"], task: Task) {
  const base = summary(task)
  if (base.status === "input_required") return { ...base, inputRequests: openQuestions(task) }
  if (base.status === "failed") {
    const { message } = new ToolCall.Internal()
    return { ...base, statusMessage: message, error: { code: codes.Internal, message } }
  }
  if (base.status !== "completed" || !task.outcome) return base
  const result = yield* McpToolkit.toResult(
    toResult(task.outcome, tasks.handlers.get(task.tool)?.tool)
  ).pipe(
    // The refusal is the task's result, and no reason to refuse this request.
    Effect.provideService(OnRefusal, () => {}),
    Effect.map((it) => record(encodeResult(it as McpSchema.CallToolResult))),
    Effect.catch(({ message: text }) =>
      Effect.succeed({ isError: true, content: [{ type: "text", text }] })
    )
  )
  return { ...base, result: { ...result, resultType: "complete" } }
})

type Params = Readonly<Record<string, unknown>>

const method = (
  name: string,
  act: (
    tasks: Tasks["Service"],
    task: Task,
    params: Params
  ) => Effect.Effect<object | void, ToolCall.Failure>
) =>
  Effect.fnUntraced(function* (
    payload: unknown
  ): Effect.fn.Return<object | void, Methods.ErrorObject, Caller> {
    const params = record(payload)
    const { taskId } = params
    if (!declaresExtension(params)) return yield* missingExtension(name)
    if (!Predicate.isString(taskId))
      return yield* Effect.fail({ code: codes.Invalid, message: `${name} needs a taskId.` })
    yield* Methods.checkNameHeader(taskId)
    const tasks = yield* current
    return yield* tasks.read(taskId).pipe(
      Effect.flatMap((task) => act(tasks, task, params)),
      Effect.catch(toError),
      Effect.catchDefect((defect) =>
        Effect.andThen(Effect.logError(`${name} failed`, defect), toError(new ToolCall.Internal()))
      )
    )
  })

const handlers = {
  "tasks/get": method("tasks/get", detailsOf),
  "tasks/update": method("tasks/update", (tasks, task, { inputResponses }) =>
    Predicate.isObject(inputResponses)
      ? tasks.answer(task, inputResponses)
      : Effect.fail(new McpSchema.InvalidParams({ message: "tasks/update needs inputResponses." }))
  ),
  "tasks/cancel": method("tasks/cancel", (tasks, task) => Effect.asVoid(tasks.cancel(task)))
}

const Created = Schema.StructWithRest(Schema.Struct({ resultType: Schema.Literal("task") }), [
  Schema.JsonObject
])

const callTool: Methods.Change = {
  widen: (rpc) => rpc.setSuccess(Schema.Union([Created, rpc.successSchema])),
  around: Effect.fnUntraced(function* (params, original) {
    const exchange: Exchange = {
      tool: record(params)["name"],
      hasExtension: declaresExtension(params)
    }
    const result = record(yield* Effect.provideService(original(params), Exchange, exchange))
    if (exchange.lacksExtension) return yield* missingExtension(`The tool ${exchange.tool}`)
    if (!exchange.task || result["isError"]) return result
    return { resultType: "task", ...summary(exchange.task), _meta: result["_meta"] }
  })
}

type Struct = Schema.Struct<Schema.Struct.Fields>

/** The acknowledgement names no task, which tells a client that it has to poll. */
const listen: Methods.Change = {
  widen: (rpc) => {
    const { fields } = rpc.payloadSchema as Struct
    const taskIds = Schema.optionalKey(Schema.Array(Schema.String))
    const notifications = Schema.Struct({ ...(fields["notifications"] as Struct).fields, taskIds })
    return rpc.setPayload({ ...fields, notifications })
  },
  around: (params, original) => {
    const { taskIds, ...notifications } = record(record(params)["notifications"])
    return taskIds === undefined || declaresExtension(params)
      ? original({ ...record(params), notifications })
      : missingExtension("Listening to tasks")
  }
}

export const adapt = (protocol: McpProtocol.ProtocolAdapter): McpProtocol.ProtocolAdapter =>
  Methods.add(protocol, {
    extension: EXTENSION,
    methods: Object.keys(handlers),
    handlers: () => Effect.succeed(handlers),
    changes: { "tools/call": callTool, "subscriptions/listen": listen }
  })
