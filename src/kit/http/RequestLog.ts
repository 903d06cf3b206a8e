import { Cause, Clock, Context, Effect, Exit } from "effect"
import { HttpServerError, HttpServerRequest, type HttpServerResponse } from "effect/http"
import { report } from "../ToolCall.ts"
import { truncate } from "../ToolFailure.ts"
import { problem } from "./problem.ts"

type Response = HttpServerResponse.HttpServerResponse

/** The status that nginx and Effect give to a request whose connection closed before the answer. */
const CLIENT_LEFT = 499

/** What the log line of the current request will say. Each step adds what it learns. */
export const RequestLog = Context.Reference<Record<string, unknown> | undefined>(
  "kit/http/RequestLog",
  { defaultValue: () => undefined }
)

/** Without the query, in which a careless client may put its token. */
export const pathOf = ({ url }: HttpServerRequest.HttpServerRequest): string =>
  url.split("?", 1)[0]!

const answerFailure = (
  cause: Cause.Cause<unknown>,
  subject: string,
  mcpPath: string
): Effect.Effect<Response> => {
  if (Cause.hasInterruptsOnly(cause)) return Effect.failCause(cause as Cause.Cause<never>)
  return Effect.flatMap(HttpServerError.causeResponse(cause), ([response]) => {
    if (response.status === 404)
      return Effect.succeed(problem(404, `Nothing answers ${subject}. MCP is at ${mcpPath}.`))
    if (response.status < 500) return Effect.succeed(response)
    return Effect.as(report(cause, subject), problem(500, "Internal error."))
  })
}

const write = Effect.fnUntraced(function* (
  log: Record<string, unknown>,
  start: number,
  exit: Exit.Exit<Response>
) {
  log["status"] = Exit.isSuccess(exit) ? exit.value.status : CLIENT_LEFT
  log["millis"] = (yield* Clock.currentTimeMillis) - start
  const line = log["path"] === "/healthz" ? Effect.logDebug("Request") : Effect.logInfo("Request")
  yield* Effect.annotateLogs(line, log)
})

/** Logs one line for each request, and keeps the cause of a failure from the client. */
export const logged = Effect.fnUntraced(function* <R>(
  handler: Effect.Effect<Response, unknown, R>,
  mcpPath: string
): Effect.fn.Return<Response, never, R | HttpServerRequest.HttpServerRequest> {
  const request = yield* HttpServerRequest.HttpServerRequest
  const path = truncate(pathOf(request))
  const log: Record<string, unknown> = { method: request.method, path }
  const start = yield* Clock.currentTimeMillis
  return yield* Effect.provideService(handler, RequestLog, log).pipe(
    Effect.catchCause((cause) => answerFailure(cause, `${request.method} ${path}`, mcpPath)),
    Effect.onExit((exit) => write(log, start, exit))
  )
})
