/**
 * The sessions of protocol versions before 2026-07-28. A client's id describes its handshake, and
 * a process that does not know the id repeats that handshake with Effect's MCP route.
 */
import { Effect, Fiber, type Scope, Stream } from "effect"
import type { McpServer } from "effect/ai"
import { Headers, HttpBody, HttpEffect, HttpServerRequest, HttpServerResponse } from "effect/http"
import { type Node, record } from "../../internal/json.ts"
import { Caller } from "../../Policy.ts"
import { problem } from "../problem.ts"
import type { Settings } from "../Settings.ts"
import { openStream } from "./notifications.ts"
import * as Questions from "./questions.ts"
import { CurrentSession, Session, SESSION_HEADER } from "./Session.ts"
import * as sessionId from "./sessionId.ts"
import type { Sessions } from "./Sessions.ts"

/** A session keeps its `initialize` request, so this bounds the memory of each. */
const MAX_INITIALIZE_LENGTH = 64 * 1024
/** So many ended sessions are remembered, so that their ids do not bring them back. */
const MAX_ENDED = 5000

type Request = HttpServerRequest.HttpServerRequest
type Response = HttpServerResponse.HttpServerResponse

export type Handler<R = never> = Effect.Effect<Response, unknown, Request | Scope.Scope | R>

export interface WithSessions {
  /** Answers `initialize`. */
  readonly open: (params: Node) => Handler<Caller>
  /** Answers any other request, with or without a session. */
  readonly resume: (messages: ReadonlyArray<Node>) => Handler<Caller | McpServer.McpServer>
}

// Another caller's session looks like one that does not exist.
const unknown = problem(
  404,
  "The session is unknown or has ended. Send initialize to open another."
)
const busy = problem(503, "Every session is in use. Try again.", { "retry-after": "1" })
// With this status, a proxy can try the next replica.
const astray = problem(
  404,
  "Another process of this server asked the question. Its answer needs a proxy with session affinity."
)
const noStream = problem(
  405,
  "This server keeps no process between requests, so it has no stream.",
  {
    allow: "POST, DELETE"
  }
)
const notAccepted = problem(406, "The Accept header must include text/event-stream.")

/** `request.modify` forgets the body that the gate has read, so it is given again. */
const underInnerId = (request: Request, id: string, body?: string): Request =>
  Object.defineProperties(
    request.modify({ headers: Headers.set(request.headers, SESSION_HEADER, id) }),
    {
      arrayBuffer: { value: request.arrayBuffer },
      text: { value: body === undefined ? request.text : Effect.succeed(body) }
    }
  )

/** Passes each message of an event stream through `replace`, which may leave it as it is. */
const mapEvents = (
  response: Response,
  replace: (message: Node) => Stream.Stream<string> | undefined
): Response => {
  const { body } = response
  if (body._tag !== "Stream" && body._tag !== "Uint8Array") return response
  if (body.contentType !== "text/event-stream") return response
  const events = (body._tag === "Stream" ? body.stream : Stream.make(body.body)).pipe(
    Stream.decodeText(),
    // Effect writes whole events.
    Stream.flatMap((text) => Stream.fromIterable(text.split(/(?<=\n\n)/))),
    Stream.flatMap((event) => {
      const mayChange = event.startsWith("data: ") && event.includes('"method"')
      return (mayChange && replace(record(JSON.parse(event.slice(6))))) || Stream.make(event)
    }),
    Stream.encodeText
  )
  return HttpServerResponse.setBody(response, HttpBody.stream(events, body.contentType))
}

/** Binds the sessions of Effect's MCP route to their callers, caps them, and takes them up. */
export const withSessions = (
  mcp: Handler,
  sessions: Sessions<Session>,
  { isServerless, path }: Settings
): WithSessions => {
  const questions = Questions.make(isServerless)
  const ended = new Set<string>()

  /** A request of our own to Effect's route. It gives the session id in the response. */
  const exchange = Effect.fnUntraced(function* (method: string, id?: string, message?: object) {
    const headers = {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...(id && { [SESSION_HEADER]: id })
    }
    const body = message ? JSON.stringify({ jsonrpc: "2.0", ...message }) : null
    const request = new globalThis.Request(`http://localhost${path}`, { method, headers, body })
    let given: string | undefined
    yield* HttpEffect.toHandled(mcp, (_, response) =>
      Effect.sync(() => (given = response.headers[SESSION_HEADER]))
    ).pipe(
      Effect.provideService(
        HttpServerRequest.HttpServerRequest,
        HttpServerRequest.fromWeb(request)
      ),
      // It must finish for the other requests that wait for it, even if this one's client leaves.
      Effect.forkDetach({ startImmediately: true }),
      Effect.flatMap(Fiber.await),
      Effect.uninterruptible
    )
    return given
  })

  const close = Effect.fnUntraced(function* (session: Session) {
    yield* session.endStream ?? Effect.void
    yield* exchange("DELETE", yield* session.innerId)
  })

  /** Gives the work of closing an evicted session, or nothing if there is no room. */
  const admit = (owner: string, id: string, session: Session): Effect.Effect<void> | undefined => {
    const evicted = sessions.isFull ? sessions.evict() : undefined
    if (sessions.isFull) return undefined
    sessions.add(owner, id, session)
    return evicted ? close(evicted) : Effect.void
  }

  const open = Effect.fnUntraced(function* (params: Node) {
    const request = yield* HttpServerRequest.HttpServerRequest
    const owner = Caller.ownerOf(yield* Caller)
    if ((yield* request.arrayBuffer).byteLength > MAX_INITIALIZE_LENGTH) {
      return problem(413, "An initialize request may be 64 KiB at most.")
    }
    const response = yield* mcp
    // Effect adds the session's header in a handler of this kind, so this one must come after.
    yield* HttpEffect.appendPreResponseHandler(
      Effect.fnUntraced(function* (_, sent) {
        const innerId = sent.headers[SESSION_HEADER]
        if (innerId === undefined) return sent
        const handshake = {
          protocolVersion: sent.headers["mcp-protocol-version"]!,
          capabilities: record(params["capabilities"]),
          clientInfo: record(params["clientInfo"])
        }
        const id = yield* sessionId.encode(owner, handshake)
        const session = new Session(handshake, Effect.succeed(innerId), "opened here")
        const makeRoom = admit(owner, id, session)
        yield* makeRoom ?? close(session)
        return makeRoom ? HttpServerResponse.setHeader(sent, SESSION_HEADER, id) : busy
      })
    )
    return response
  })

  const takeUp = Effect.fnUntraced(function* (owner: string, id: string) {
    const params = ended.has(id) ? undefined : yield* sessionId.decode(owner, id)
    if (params === undefined) return unknown
    const innerId = yield* Effect.cached(
      exchange("POST", undefined, { id: 0, method: "initialize", params })
    )
    // Another request may have taken it up meanwhile.
    const known = sessions.get(owner, id)
    if (known) return known
    const session = new Session(params, innerId, "taken up")
    const makeRoom = admit(owner, id, session)
    if (makeRoom === undefined) return busy
    yield* Effect.forkDetach(makeRoom, { startImmediately: true })
    return session
  })

  const post = Effect.fnUntraced(function* (
    session: Session,
    innerId: string,
    messages: ReadonlyArray<Node>
  ) {
    const request = yield* HttpServerRequest.HttpServerRequest
    let body: string | undefined
    if (messages.some(Questions.isAnswer)) {
      const received = questions.receive(messages)
      if (received === undefined) return astray
      body = JSON.stringify(received.length === 1 ? received[0] : received)
    }
    const isInitialized = messages.some(({ method }) => method === "notifications/initialized")
    if (isInitialized && session.origin === "opened here") session.origin = "initialized here"
    const response = yield* mcp.pipe(
      Effect.provideService(
        HttpServerRequest.HttpServerRequest,
        underInnerId(request, innerId, body)
      ),
      Effect.provideService(CurrentSession, session)
    )
    return mapEvents(response, (message) =>
      // Effect tells every call in flight of a change, and a message may go on one stream only.
      session.endStream && String(message["method"]).endsWith("/list_changed")
        ? Stream.empty
        : questions.send(message, session, (reply) => exchange("POST", innerId, reply))
    )
  })

  const resume = Effect.fnUntraced(function* (messages: ReadonlyArray<Node>) {
    const { headers, method } = yield* HttpServerRequest.HttpServerRequest
    const id = headers[SESSION_HEADER]
    if (id === undefined) return yield* mcp
    const owner = Caller.ownerOf(yield* Caller)
    const session = sessions.get(owner, id) ?? (yield* takeUp(owner, id))
    if (!(session instanceof Session)) return session

    const inUse = Effect.acquireRelease(
      Effect.sync(() => sessions.use(owner, id, 1)),
      () => Effect.sync(() => sessions.use(owner, id, -1))
    )
    // A stream does not hold its session, or idle clients could fill every place.
    yield* method === "GET" ? Effect.scoped(inUse) : inUse
    const innerId = yield* session.innerId
    if (innerId === undefined) {
      sessions.remove(owner, id)
      return unknown
    }
    if (method === "GET") {
      if (isServerless) return noStream
      const isAccepted = /text\/event-stream|\*\/\*/i.test(headers["accept"] ?? "*/*")
      return isAccepted ? yield* openStream(session) : notAccepted
    }

    const response = yield* post(session, innerId, messages)
    if (method === "DELETE" && response.status === 204) {
      sessions.remove(owner, id)
      if (ended.add(id).size > MAX_ENDED) ended.delete(ended.values().next().value!)
      yield* session.endStream ?? Effect.void
    }
    return response
  })

  return { open, resume }
}
