import { Effect, FiberMap, Option, Predicate, type Scope, Stream } from "effect"
import { Sse } from "effect/encoding"
import { HttpClient, HttpClientRequest, type HttpClientResponse } from "effect/http"
import { list, parseJson, record } from "../../internal/json.ts"
import { truncate } from "../../ToolFailure.ts"
import { deadline, type Fields, McpTestError } from "../JsonRpcPeer.ts"
import * as McpConnection from "../McpConnection.ts"
import { routingHeaders } from "./routingHeaders.ts"

type Headers = Readonly<Record<string, string>>

/** The options of `connect`. */
export interface Options extends McpConnection.Options {
  /** Sent with every request, such as `authorization`. */
  readonly headers?: Headers | undefined
  /** `false` leaves the handshake to the test. */
  readonly handshake?: boolean | undefined
}

/** An HTTP response, with its body read as text. */
export interface HttpReply {
  readonly status: number
  readonly headers: Headers
  readonly body: string
}

/**
 * A request that gets no JSON-RPC response, such as a 401, fails as an `ErrorResponse` whose `code`
 * is the HTTP status and whose `data` is the `HttpReply`.
 */
export interface McpHttpClient extends McpConnection.McpConnection {
  readonly sessionId: Effect.Effect<string | undefined>
  /** Posts a body with this session's headers, and gives the reply as it was sent. */
  readonly post: (body: string, headers?: Headers) => Effect.Effect<HttpReply, McpTestError>
  /** Opens the stream on which a server before 2026-07-28 speaks outside of any request. */
  readonly listen: Effect.Effect<void, McpTestError>
}

const parse = (text: string): Fields => record(Option.getOrUndefined(parseJson(text)))

const rootCause = (error: unknown): string =>
  error instanceof Error && error.cause
    ? rootCause(error.cause)
    : error instanceof Error
      ? error.message || String(record(error)["code"])
      : String(error)

const lost = (error: unknown): McpTestError =>
  error instanceof McpTestError
    ? error
    : new McpTestError({
        reason: "ServerStopped",
        message: `The connection failed: ${rootCause(error)}`
      })

const refusal = (reply: HttpReply) => {
  const { body, headers } = reply
  const { detail, error_description: description, title } = parse(body)
  // A problem document, or an OAuth error, says it in words.
  const words = [detail, description, title].find(Predicate.isString)
  const reason = headers["location"] ?? words ?? headers["www-authenticate"] ?? body
  return {
    code: reply.status,
    message: `HTTP ${reply.status} ${truncate(reason)}`.trim(),
    data: reply
  }
}

/** Speaks Streamable HTTP through the `HttpClient` in context, until the scope closes. */
export const connect = Effect.fnUntraced(function* (
  url: string | URL,
  options: Options = {}
): Effect.fn.Return<McpHttpClient, McpTestError, HttpClient.HttpClient | Scope.Scope> {
  const client = yield* HttpClient.HttpClient
  const streams = yield* FiberMap.make<unknown>()
  const isStateless = options.protocol !== undefined && options.protocol >= "2026-07-28"
  const session: Record<string, string> = isStateless
    ? { "mcp-protocol-version": options.protocol }
    : {}
  const inputSchemas = new Map<unknown, unknown>()
  const limited = McpConnection.limitOutput(options)
  const inTime = Effect.raceFirst(
    deadline("an HTTP response", options.timeout ?? McpConnection.DEFAULT_TIMEOUT)
  )

  const send = (method: "GET" | "POST" | "DELETE", body?: string, extra?: Headers) => {
    const { method: rpc, params } = parse(body ?? "")
    return HttpClientRequest.make(method)(url).pipe(
      (request) =>
        body === undefined
          ? request
          : HttpClientRequest.bodyText(request, body, "application/json"),
      HttpClientRequest.setHeaders({
        accept: "application/json, text/event-stream",
        ...session,
        ...(isStateless && Predicate.isString(rpc)
          ? routingHeaders(rpc, record(params), inputSchemas)
          : {}),
        ...options.headers,
        ...extra
      }),
      client.execute,
      Effect.mapError(lost)
    )
  }
  const textOf = (response: HttpClientResponse.HttpClientResponse) =>
    response.stream.pipe(
      Stream.catchIf(
        (error) => error.reason._tag === "EmptyBodyError",
        () => Stream.empty
      ),
      Stream.mapError(lost),
      limited,
      Stream.decodeText()
    )
  const replyOf = (response: HttpClientResponse.HttpClientResponse) =>
    Effect.map(Stream.mkString(textOf(response)), (body): HttpReply => ({
      status: response.status,
      headers: response.headers,
      body
    }))
  const post: McpHttpClient["post"] = (body, headers) =>
    inTime(Effect.flatMap(send("POST", body, headers), replyOf))

  /** Later requests repeat some of what the server says in their headers. */
  const deliver = (text: string, method?: unknown): void => {
    const result =
      method === "initialize" || method === "tools/list" ? record(parse(text)["result"]) : {}
    if (Predicate.isString(result["protocolVersion"]))
      session["mcp-protocol-version"] = result["protocolVersion"]
    for (const tool of list(result["tools"]).map(record))
      inputSchemas.set(tool["name"], tool["inputSchema"])
    receiver.receive(text)
  }
  const readEvents = (response: HttpClientResponse.HttpClientResponse, method?: unknown) => {
    // The output limit bounds an event, and nothing here reconnects, so `retry` is of no use.
    const parser = Sse.makeParser(
      (event) => event._tag === "Event" && event.event === "message" && deliver(event.data, method),
      { maxEventSize: Infinity }
    )
    return Stream.runForEach(textOf(response), (text) => Effect.sync(() => parser.feed(text)))
  }
  const inBackground = (key: unknown, reading: Effect.Effect<void, McpTestError>) =>
    Effect.asVoid(
      FiberMap.run(
        streams,
        key,
        Effect.catch(reading, (error) => Effect.sync(() => receiver.fail(error)))
      )
    )

  const exchange = Effect.fnUntraced(function* (text: string, { id, method }: Fields) {
    const response = yield* send("POST", text)
    const sessionId = response.headers["mcp-session-id"]
    if (method === "initialize" && sessionId) session["mcp-session-id"] = sessionId
    if (response.headers["content-type"]?.includes("text/event-stream"))
      return yield* readEvents(response, method)
    const reply = yield* replyOf(response)
    const isResponse =
      parse(reply.body)["id"] === id && reply.status !== 401 && reply.status !== 403
    deliver(
      isResponse ? reply.body : JSON.stringify({ jsonrpc: "2.0", id, error: refusal(reply) }),
      method
    )
  })
  const refused = (reply: HttpReply) => {
    const error = refusal(reply)
    return Effect.fail(new McpTestError({ reason: "ErrorResponse", message: error.message, error }))
  }
  const write = (text: string): Effect.Effect<void, McpTestError> => {
    const message = parse(text)
    if ("id" in message && "method" in message)
      return inBackground(message["id"], exchange(text, message))
    // Without a session, a client cancels by closing the response.
    if (isStateless && message["method"] === "notifications/cancelled")
      return FiberMap.remove(streams, record(message["params"])["requestId"])
    return Effect.flatMap(post(text), (reply) =>
      reply.status < 300 ? Effect.void : refused(reply)
    )
  }
  const { connection, receiver } = McpConnection.make(write, options)

  yield* Effect.addFinalizer(() =>
    session["mcp-session-id"] === undefined
      ? Effect.void
      : send("DELETE").pipe(
          Effect.flatMap(replyOf),
          Effect.raceFirst(deadline("the session to end", "1 second")),
          Effect.interruptible,
          Effect.ignore
        )
  )
  if (options.handshake !== false) yield* connection.handshake

  return {
    ...connection,
    post,
    sessionId: Effect.sync(() => session["mcp-session-id"]),
    listen: Effect.flatMap(inTime(send("GET")), (response) =>
      response.status === 200
        ? inBackground(Symbol(), readEvents(response))
        : Effect.flatMap(inTime(replyOf(response)), refused)
    )
  }
})
