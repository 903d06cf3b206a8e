import { Effect, Option, Predicate, Schema, Stream } from "effect"
import type { McpClient } from "effect/ai"
import { Sse } from "effect/encoding"
import { HttpBody, type HttpClient } from "effect/http"
import { record } from "../../internal/json.ts"
import { EventsError } from "../EventsError.ts"
import { type Connection, fromStatus, lost, type Params } from "./Connection.ts"

const REVISION = "2026-07-28"
const NOTIFICATION = "notifications/events/"
const _meta = {
  "io.modelcontextprotocol/protocolVersion": REVISION,
  "io.modelcontextprotocol/clientCapabilities": {}
}

let lastId = 0
/** The id is a string, so that it differs from those of the tool calls on the same transport. */
const requestOf = (verb: string, params: Params) =>
  ({
    jsonrpc: "2.0",
    id: `watch-${++lastId}`,
    method: `events/${verb}`,
    params: { ...params, _meta }
  }) as const

const parseJson = Schema.decodeUnknownEffect(Schema.fromJsonString(Schema.Unknown))

const errorIn = (message: unknown): EventsError | undefined => {
  const { code, data, message: text } = record(record(message)["error"])
  return Number.isInteger(code)
    ? new EventsError({
        code: Number(code),
        message: String(text),
        ...(Predicate.isObject(data) && { data })
      })
    : undefined
}

const unlessError = (message: unknown): Effect.Effect<Record<string, unknown>, EventsError> =>
  errorIn(message) ?? Effect.succeed(record(message))

/** Effect's own transport drops notifications, and sends no `Mcp-Name` with these methods. */
export const overHttp = (http: HttpClient.HttpClient, url: string): Connection => {
  const post = Effect.fnUntraced(function* (verb: string, params: Params) {
    const request = requestOf(verb, params)
    const headers = {
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": REVISION,
      "mcp-method": request.method,
      "mcp-name": params.name
    }
    const response = yield* http.post(url, { headers, body: HttpBody.jsonUnsafe(request) }).pipe(
      // The client may be one that fails on an error status.
      Effect.catch((error) => (error.response ? Effect.succeed(error.response) : lost(error)))
    )
    const { status } = response
    if (status >= 300) {
      const body = yield* Effect.orElseSucceed(response.json, () => null)
      const detail = record(body)["detail"] ?? `The server answered with status ${status}.`
      const general = fromStatus(status, String(detail))
      return yield* general.is("Internal") ? general : (errorIn(body) ?? general)
    }
    const messages: Stream.Stream<unknown, { readonly message: string }> = response.headers[
      "content-type"
    ]?.startsWith("text/event-stream")
      ? response.stream.pipe(
          Stream.decodeText,
          Stream.pipeThroughChannel(Sse.decode()),
          Stream.mapError((error) =>
            "message" in error ? error : { message: "The stream ended." }
          ),
          Stream.filter(({ data }) => data !== ""),
          Stream.mapEffect(({ data }) => parseJson(data))
        )
      : Stream.fromEffect(response.json)
    return Stream.mapEffect(Stream.mapError(messages, lost), unlessError)
  }, Stream.unwrap)

  return {
    request: (verb, params) =>
      post(verb, params).pipe(
        Stream.filter((message) => "result" in message),
        Stream.runHead,
        Effect.map((response) => Option.getOrUndefined(response)?.["result"])
      ),
    stream: (params) =>
      post("stream", params).pipe(
        Stream.filter(({ method }) => String(method).startsWith(NOTIFICATION)),
        Stream.map(({ method, params }) => ({
          ...record(params),
          type: String(method).slice(NOTIFICATION.length)
        }))
      )
  }
}

/** Effect's transport drops notifications, so this carries no stream. Its process does not return. */
export const overStdio = (transport: McpClient.Transport): Connection => ({
  request: (verb, params) =>
    transport.request(requestOf(verb, params)).pipe(
      Effect.mapError(({ message }) => EventsError.of("Unsupported", message)),
      Effect.flatMap(unlessError),
      Effect.map(({ result }) => result)
    )
})
