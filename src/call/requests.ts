/** What `call` can ask of a server. */
import { Effect } from "effect"
import { list, record } from "../kit/internal/json.ts"
import { TASK_META_KEY } from "../kit/internal/seams.ts"
import { someOf } from "../kit/testing/audit/findings.ts"
import type { McpTestError } from "../kit/testing/JsonRpcPeer.ts"
import {
  type Fields,
  type Listed,
  type ListName,
  lists,
  type McpConnection,
  type Message
} from "../kit/testing/McpConnection.ts"
import * as McpProbe from "../kit/testing/McpProbe.ts"
import { UserError } from "../UserError.ts"
import type { Session } from "../verify/checks/handshake.ts"
import { httpRefusal } from "./httpRefusal.ts"
import { converse } from "./session.ts"

/** The listed item of this name. */
export const find = Effect.fnUntraced(function* (
  { connection, handshake }: Session,
  kind: ListName,
  name: string
): Effect.fn.Return<Listed, UserError | McpTestError> {
  const items = yield* McpProbe.list(connection, handshake, kind)
  const { noun } = lists[kind]
  return (
    items.find((item) => item.name === name) ??
    (yield* new UserError({
      message: `The server has no ${noun} "${name}".`,
      fix:
        items.length === 0
          ? `It serves no ${noun}s.`
          : `Choose from: ${someOf(
              items.map((item) => item.name),
              30
            )}`
    }))
  )
})

const refused = (method: string, error: unknown) => {
  const { code, message } = record(error)
  return (
    httpRefusal(error) ?? new UserError({ message: `${method} failed with ${code}: ${message}` })
  )
}

/** The result of one request. What the server sends before it goes to `onNotification`. */
export const ask = Effect.fnUntraced(function* (
  connection: McpConnection,
  method: string,
  params: Fields,
  onNotification: (message: Message) => void
): Effect.fn.Return<Fields, UserError | McpTestError> {
  const next = yield* converse(connection, method, {
    ...params,
    _meta: { ...record(params["_meta"]), progressToken: "call" }
  })
  while (true) {
    const message = yield* next
    if (!message.isResponse) onNotification(message)
    else if (message.error) return yield* refused(method, message.error)
    else if (message.result?.["resultType"] !== "input_required") return record(message.result)
    else
      return yield* new UserError({
        message: "The server asks the user for input, which call cannot give.",
        fix: "Use a full client, such as the MCP Inspector."
      })
  }
})

/** A server with tasks may answer before the work is done. This waits on for the result. */
export const callTool = Effect.fnUntraced(function* (
  connection: McpConnection,
  name: string,
  args: Fields,
  onNotification: (message: Message) => void
): Effect.fn.Return<Fields, UserError | McpTestError> {
  let lastProgress: string | undefined
  // Each wait begins with the progress so far.
  const onNews = (message: Message): void => {
    const text = JSON.stringify(message.params)
    if (message.method === "notifications/progress") {
      if (text === lastProgress) return
      lastProgress = text
    }
    onNotification(message)
  }
  // Short waits keep a task that reports nothing from running into --timeout.
  const _meta = { [TASK_META_KEY]: { waitMs: 1000 } }
  let params: Fields = { name, arguments: args }
  while (true) {
    const result = yield* ask(connection, "tools/call", { ...params, _meta }, onNews)
    const { taskId } = record(record(result["_meta"])[TASK_META_KEY])
    if (taskId === undefined) return result
    // With MCP_TASK_WAIT=0, the server does not wait at all.
    yield* Effect.sleep("100 millis")
    params = { name: "wait_for_task", arguments: { taskId } }
  }
})

export interface Watcher {
  /** Poll even if the server offers a stream. */
  readonly polls?: boolean
  /** Gives whether to go on. */
  readonly onEvent: (event: Fields) => boolean
  readonly onNote: (note: string) => void
}

const GAP = "Some events were missed."

const stream = Effect.fnUntraced(function* (
  connection: McpConnection,
  params: Fields,
  watcher: Watcher
) {
  const next = yield* converse(connection, "events/stream", { ...params, cursor: null })
  while (true) {
    const { error, isResponse, method, params = {} } = yield* next
    if (error) return yield* refused("events/stream", error)
    if (method === "notifications/events/terminated")
      return yield* refused("The stream", params["error"])
    if (method === "notifications/events/active")
      watcher.onNote(params["truncated"] ? GAP : "Waiting for events.")
    if (method === "notifications/events/error")
      watcher.onNote(refused("The source", params["error"]).message)
    const { _meta, ...event } = params
    if (isResponse || (method === "notifications/events/event" && !watcher.onEvent(event))) return
  }
})

const poll = Effect.fnUntraced(function* (
  connection: McpConnection,
  params: Fields,
  watcher: Watcher
) {
  let cursor: unknown = null
  watcher.onNote("Polling for events.")
  while (true) {
    const page: Fields = yield* connection.request("events/poll", { ...params, cursor })
    if (page["truncated"]) watcher.onNote(GAP)
    if (!list(page["events"]).map(record).every(watcher.onEvent)) return
    cursor = page["cursor"] ?? null
    if (!page["hasMore"]) yield* Effect.sleep(Math.max(100, Number(page["nextPollMs"]) || 1000))
  }
})

/** Follows an event from now on: as a stream if the server offers one, otherwise by polling. */
export const watch = (
  connection: McpConnection,
  event: Listed,
  args: Fields,
  watcher: Watcher
): Effect.Effect<void, UserError | McpTestError> => {
  const modes = list(event["delivery"])
  const streams = modes.includes("push") && !watcher.polls
  const follow = streams ? stream : modes.includes("poll") ? poll : undefined
  const lack = watcher.polls ? "cannot be polled" : "is delivered only by webhook"
  return follow
    ? follow(connection, { name: event.name, arguments: args }, watcher)
    : Effect.fail(new UserError({ message: `${event.name} ${lack}.` }))
}
