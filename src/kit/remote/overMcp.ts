import { Effect, Predicate, Schema, type Scope, Stream } from "effect"
import { McpClient, type McpClientError, McpProtocol, McpSchema, type Tool } from "effect/ai"
import { HttpClient } from "effect/http"
import { FIELDS_META_KEY } from "../internal/encoding.ts"
import { list, record } from "../internal/json.ts"
import { returnsContent } from "../internal/presentation.ts"
import { MISSING_CAPABILITY_CODE } from "../internal/rounds.ts"
import { RESULT_KEY, TASK_META_KEY } from "../internal/seams.ts"
import * as McpProgress from "../McpProgress.ts"
import * as CallError from "../surface/CallError.ts"
import * as ToolJsonSchema from "../ToolJsonSchema.ts"
import * as RemoteClient from "./RemoteClient.ts"

export type TransportError = McpClientError.McpClientError

type Failure = RemoteClient.Failure<TransportError>

/** This revision needs no handshake and keeps no session. */
export const wire = {
  protocol: McpProtocol.v2026_07_28,
  maxMessageBytes: RemoteClient.MAX_MESSAGE
}

const _meta = {
  "io.modelcontextprotocol/protocolVersion": wire.protocol.protocolVersion,
  "io.modelcontextprotocol/clientCapabilities": {},
  [RESULT_KEY]: "whole",
  // Effect's transport drops notifications, so a task's progress comes with each short wait.
  [TASK_META_KEY]: { waitMs: 400 }
}

const WAIT_FOR_TASK: McpSchema.Tool = { name: "wait_for_task", inputSchema: { type: "object" } }

const taskOf = (result: unknown) =>
  record(record(result)["_meta"])[TASK_META_KEY] as
    | { readonly taskId: string; readonly progress?: McpProgress.Progress }
    | undefined

const parseJson = Schema.decodeUnknownEffect(Schema.fromJsonString(Schema.Unknown))

const textOf = (result: unknown): string =>
  list(record(result)["content"])
    .map((block) => record(block)["text"])
    .filter(Predicate.isString)
    .join("\n")

const failureOf = (result: unknown): CallError.CallError => {
  const meta = record(record(result)["_meta"])
  const { kind, tag } = record(meta[McpSchema.TOOL_ERROR_META_KEY])
  const fields = meta[FIELDS_META_KEY] as Schema.JsonObject | undefined
  const message = textOf(result) || "The tool failed."
  if (kind === "invalidInput") return new CallError.InvalidArguments({ message })
  if (kind === "internal") return new CallError.InternalError({ message })
  if (!fields && tag === "UnknownTool") return new CallError.UnknownTool({ message })
  if (!fields && tag === "Forbidden") return new CallError.Forbidden({ message, scopes: [] })
  return new CallError.ToolFailed({
    message,
    ...(Predicate.isString(tag) && { tag }),
    ...(fields && { fields })
  })
}

/** The tool's own JSON. A result's text holds all of it, and a string is sent as it is. */
const jsonOf = (tool: Tool.Any, result: unknown): Effect.Effect<unknown, Failure> => {
  const { content, isError, resultType, structuredContent } = record(result)
  if (resultType === "input_required") {
    const message = "This tool has a question, which a typed client cannot answer."
    return Effect.fail(new CallError.ToolFailed({ message }))
  }
  if (isError === true) return Effect.fail(failureOf(result))
  if (returnsContent(tool)) return Effect.succeed(result)
  if (list(content).length === 0) return Effect.succeed(null)
  const text = textOf(result)
  const isString = structuredContent === undefined || record(structuredContent)["result"] === text
  return isString ? Effect.succeed(text) : parseJson(text)
}

const fromRpcError = (code: number, message: string): CallError.CallError => {
  if (code === MISSING_CAPABILITY_CODE) return new CallError.ToolFailed({ message })
  if (code !== McpSchema.INVALID_PARAMS_ERROR_CODE) return new CallError.InternalError({ message })
  return /^Tool '.*' not found$/.test(message)
    ? new CallError.UnknownTool({ message })
    : new CallError.InvalidArguments({ message })
}

const fromTransport = (error: TransportError): Failure => {
  const { reason } = error
  if (reason.cause instanceof RemoteClient.Refused) return reason.cause
  if (reason.cause instanceof CallError.Forbidden) return reason.cause
  return reason._tag === "HttpError" && reason.code !== undefined
    ? fromRpcError(reason.code, reason.description ?? "")
    : error
}

const elementsOf = (collected: unknown): Stream.Stream<unknown, Failure> => {
  const items = list(record(collected)["items"])
  const all = Stream.fromIterable(items)
  if (record(collected)["truncated"] !== true) return all
  const message = `The stream was cut after ${items.length} elements, at its limit over MCP. REST and RPC have no limit.`
  return Stream.concat(all, Stream.fail(new CallError.ToolFailed({ message, tag: "Truncated" })))
}

export const carrier = (transport: McpClient.Transport): RemoteClient.Carrier<TransportError> => {
  let id = 0
  // Over HTTP, the input schema says which arguments to repeat in headers.
  const routes = new Map<Tool.Any, McpSchema.Tool>()
  const routeOf = (tool: Tool.Any): McpSchema.Tool => {
    const route = routes.get(tool) ?? {
      name: tool.name,
      inputSchema: ToolJsonSchema.objectRooted(
        ToolJsonSchema.fromSchema(tool.parametersSchema, { strict: true })
      ) as McpSchema.ToolJson
    }
    routes.set(tool, route)
    return route
  }
  const request = Effect.fnUntraced(function* (route: McpSchema.Tool, json: unknown) {
    const params = { name: route.name, arguments: json, _meta }
    const response = yield* Effect.mapError(
      transport.request({ jsonrpc: "2.0", id: ++id, method: "tools/call", params }, route),
      fromTransport
    )
    if ("result" in response) return response.result
    return yield* Effect.fail(fromRpcError(response.error.code, response.error.message))
  })
  const call = Effect.fnUntraced(function* (tool: Tool.Any, json: unknown) {
    let result = yield* request(routeOf(tool), json)
    let reported = -Infinity
    // A task that outlasts one call gives its id in place of its result.
    for (let task = taskOf(result); task; task = taskOf(result)) {
      if (task.progress && task.progress.progress > reported) {
        reported = task.progress.progress
        yield* McpProgress.report(task.progress)
      }
      yield* Effect.sleep("100 millis")
      result = yield* request(WAIT_FOR_TASK, { taskId: task.taskId })
    }
    return yield* jsonOf(tool, result)
  })
  return { call, stream: (tool, json) => Stream.unwrap(Effect.map(call(tool, json), elementsOf)) }
}

/** Effect's client would keep only the status of what the gate says. */
const failOnRefusal = HttpClient.filterOrElse(
  ({ headers, status }) => status < 300 || headers["content-type"] === "application/json",
  Effect.fnUntraced(function* (response) {
    const body = yield* Effect.orElseSucceed(response.json, () => null)
    const refusal = RemoteClient.refused(response.status, body)
    const challenge = response.headers["www-authenticate"] ?? ""
    if (!challenge.includes("insufficient_scope")) return yield* refusal
    const scopes = /\bscope="([^"]*)"/.exec(challenge)?.[1]?.split(" ") ?? []
    return yield* new CallError.Forbidden({ message: refusal.message, scopes })
  })
)

export const http = Effect.fnUntraced(function* (
  options: RemoteClient.Options
): Effect.fn.Return<McpClient.Transport, never, HttpClient.HttpClient | Scope.Scope> {
  const client = failOnRefusal(yield* RemoteClient.httpClient(options))
  return yield* McpClient.http({ ...wire, url: "/mcp" }).pipe(
    Effect.provideService(HttpClient.HttpClient, client as HttpClient.HttpClient),
    Effect.orDie
  )
})
