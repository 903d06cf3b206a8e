import { Array as Arr, Effect, Layer, Option, Predicate, Stream } from "effect"
import { McpSchema, McpServer } from "effect/ai"
import { Headers, HttpBody, HttpRouter, HttpServerRequest, HttpServerResponse } from "effect/http"
import { Access, OnRefusal } from "../internal/Access.ts"
import { outsideMcp } from "../internal/effectCore.ts"
import { type Node, parseJson, record } from "../internal/json.ts"
import { Caller, type Forbidden } from "../Policy.ts"
import * as Server from "../Server.ts"
import { truncate } from "../ToolFailure.ts"
import { Gate } from "./Gate.ts"
import { narrowed } from "./narrowed.ts"
import { RequestLog } from "./RequestLog.ts"
import * as notifications from "./sessions/notifications.ts"
import { type Session, SESSION_HEADER } from "./sessions/Session.ts"
import { Sessions } from "./sessions/Sessions.ts"
import { withSessions } from "./sessions/withSessions.ts"
import type { Settings } from "./Settings.ts"

const VERSION_HEADER = "mcp-protocol-version"

/** Methods whose reply has no end. */
const ENDLESS = /\/(listen|stream)$/

/** The scopes of the tool that a message calls, if the caller sees it and lacks one of them. */
const missingScopes = Effect.fnUntraced(function* (access: Access["Service"], message: Node) {
  const { arguments: input, name } = record(message["params"])
  const isCall = message["method"] === "tools/call" && Predicate.isString(name)
  const item = isCall ? access.registered.get(`tool ${name}`) : undefined
  if (item === undefined || Caller.holds(yield* Caller, access.scopesOf(item))) return undefined
  if ((yield* access.list([{ item }])).length === 0) return undefined
  // So that the server's hook hears of the refusal.
  yield* access
    .guard(item, { action: "call", input }, () => Effect.void)
    .pipe(Effect.provideService(McpSchema.McpRequestContext, outsideMcp), Effect.exit)
  return { name: item.name, scopes: access.scopesOf(item) }
})

/** Drops the headers that Effect would refuse, although they are harmless by now. */
const withoutSpentHeaders = (request: HttpServerRequest.HttpServerRequest) => {
  const { headers } = request
  const revision = Server.protocols.find(
    ({ protocolVersion }) => protocolVersion === headers[VERSION_HEADER]
  )
  const spent = [
    // Checked already.
    "origin",
    // A revision without sessions ignores the header.
    revision?.runtime._tag === "Stateless" && SESSION_HEADER,
    // A session knows its revision, and a client may name another that the server supports.
    revision?.runtime._tag === "Stateful" && SESSION_HEADER in headers && VERSION_HEADER
  ].filter((name): name is string => name !== false && name in headers)
  return spent.length === 0
    ? request
    : request.modify({ headers: Headers.removeMany(headers, spent) })
}

const make = Effect.fnUntraced(function* (server: Server.Server, settings: Settings) {
  const { isServerless, maxSessions, oauth, path } = settings
  const gate = yield* Gate
  // Effect's routes go on a router of their own, which only the handler below can reach.
  const inner = yield* HttpRouter.make
  const kept = new Sessions<Session>(maxSessions)
  const options = Server.options(server, { isNarrowedByUrl: true })
  const withStreams = yield* notifications.adapter(() => kept.all(), isServerless)
  yield* McpServer.layerHttp({
    ...options,
    protocols: Arr.map(options.protocols, withStreams),
    path,
    allowSessionTermination: true,
    // Only for sessions whose client left before it learned the id: `withSessions` holds the cap.
    maxSessions: 2 * maxSessions
  }).pipe(Layer.provide(Layer.succeed(HttpRouter.HttpRouter, inner)), Layer.build)
  const sessions = withSessions(inner.asHttpEffect(), kept, settings)
  const access = yield* Access

  const handler = Effect.gen(function* () {
    const request = yield* HttpServerRequest.HttpServerRequest
    const caller = yield* Caller
    // 2025-03-26 allows a batch.
    const messages = Arr.ensure(Option.getOrUndefined(parseJson(yield* request.text))).map(record)
    const { method, params } = messages[0] ?? {}
    const log = yield* RequestLog
    if (log && Predicate.isString(method)) {
      const { name } = record(params)
      log["rpc"] = truncate(Predicate.isString(name) ? `${method} ${name}` : method)
    }

    const overLimit = messages.length > 1 ? yield* gate.charge(messages.length - 1) : undefined
    if (overLimit) return overLimit
    // Before anything runs, so that a batch is refused whole.
    for (const message of messages) {
      const needed = yield* missingScopes(access, message)
      if (needed) {
        return gate.insufficientScope(needed.scopes, Caller.requirement(needed.name, needed.scopes))
      }
    }

    const opens = method === "initialize" && !(SESSION_HEADER in request.headers)
    const isEndless =
      request.method === "GET" || messages.some((it) => ENDLESS.test(String(it["method"])))
    // Only revisions without sessions define a dropped connection as cancelling.
    const outlivesClient = SESSION_HEADER in request.headers && !isEndless
    const answer = opens ? sessions.open(record(params)) : sessions.resume(messages)
    let refusal: Forbidden | undefined
    const response = yield* Effect.provideService(
      outlivesClient ? gate.finishResponse(answer) : answer,
      OnRefusal,
      (heard) => (refusal = heard)
    )
    // Events have an error of their own, which says more to a client that has no issuer to go to.
    const hasOwnError = !oauth && String(method).startsWith("events/")
    // In a batch other calls have run, and a client would repeat them after a challenge.
    if (refusal?.scopes.length && messages.length === 1 && !hasOwnError) {
      return gate.insufficientScope(refusal.scopes, refusal.message)
    }
    if (response.body._tag !== "Stream") return response
    const { contentType, stream } = response.body
    const events = isEndless
      ? Stream.provideService(gate.whileAdmitted(stream), Caller, caller)
      : stream
    return response.pipe(
      HttpServerResponse.setBody(HttpBody.stream(events, contentType)),
      // Proxies and compression would hold the events back.
      HttpServerResponse.setHeaders({
        "cache-control": "no-cache, no-transform",
        "x-accel-buffering": "no"
      })
    )
  })

  const guarded = gate.guard(narrowed(handler))
  return [
    HttpRouter.route(
      "*",
      path,
      Effect.updateService(guarded, HttpServerRequest.HttpServerRequest, withoutSpentHeaders)
    )
  ]
})

/** Streamable HTTP at `MCP_PATH`, behind the gate. */
export const mcpRoute = (
  server: Server.Server,
  settings: Settings
): Layer.Layer<never, unknown, unknown> => HttpRouter.addAll(make(server, settings))
