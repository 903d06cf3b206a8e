import { Effect, type Scope } from "effect"
import { HttpEffect, HttpServerRequest, type HttpServerResponse } from "effect/http"
import { Caller } from "../Caller.ts"
import { problem } from "./problem.ts"
import { Sessions } from "./Sessions.ts"

export const SESSION_HEADER = "mcp-session-id"

/** A session keeps its `initialize` request, so this bounds the memory of each. */
const MAX_INITIALIZE_LENGTH = 64 * 1024

type Request = HttpServerRequest.HttpServerRequest

export type Handler<R = never> = Effect.Effect<
  HttpServerResponse.HttpServerResponse,
  unknown,
  Request | Scope.Scope | R
>

/** Binds the sessions of Effect's MCP route to their callers, and caps them. */
export const withSessions = (
  mcp: Handler,
  limit: number
): { readonly open: Handler<Caller>; readonly resume: Handler<Caller> } => {
  const sessions = new Sessions(limit)
  const end = (id: string) => {
    const init = { method: "DELETE", headers: { [SESSION_HEADER]: id } }
    const request = HttpServerRequest.fromWeb(new Request("http://localhost/mcp", init))
    return Effect.provideService(mcp, HttpServerRequest.HttpServerRequest, request)
  }

  const open = Effect.gen(function* () {
    const request = yield* HttpServerRequest.HttpServerRequest
    const { id: owner } = yield* Caller
    if ((yield* request.arrayBuffer).byteLength > MAX_INITIALIZE_LENGTH) {
      return problem(413, "An initialize request may be 64 KiB at most.")
    }
    const response = yield* mcp
    // Effect adds the session's header in a handler of this kind, so this one must come after.
    yield* HttpEffect.appendPreResponseHandler((_, sent) => {
      const id = sent.headers[SESSION_HEADER]
      if (id === undefined) return Effect.succeed(sent)
      const evicted = sessions.isFull ? (sessions.evict() ?? id) : undefined
      if (evicted !== id) sessions.add(owner, id)
      if (evicted === undefined) return Effect.succeed(sent)
      const busy = problem(503, "Every session is in use. Try again.", { "retry-after": "1" })
      return Effect.as(Effect.orDie(Effect.scoped(end(evicted))), evicted === id ? busy : sent)
    })
    return response
  })

  const resume = Effect.gen(function* () {
    const { headers, method } = yield* HttpServerRequest.HttpServerRequest
    const id = headers[SESSION_HEADER]
    if (id === undefined) return yield* mcp
    const { id: owner } = yield* Caller
    // Another caller's session looks like one that does not exist.
    if (!sessions.has(owner, id)) {
      return problem(404, "The session is unknown or has ended. Send initialize to open another.")
    }
    yield* Effect.acquireRelease(
      Effect.sync(() => sessions.use(owner, id, 1)),
      () => Effect.sync(() => sessions.use(owner, id, -1))
    )
    const response = yield* mcp
    if (method === "DELETE" && response.status === 204) sessions.remove(owner, id)
    return response
  })

  return { open, resume }
}
