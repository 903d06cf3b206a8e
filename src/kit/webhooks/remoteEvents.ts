import { Effect, Predicate, Redacted, Schema } from "effect"
import { McpClient, McpProtocol } from "effect/ai"
import type { HttpClient } from "effect/http"
import { codes, EventsError } from "../events/EventsError.ts"
import { Cursor } from "../events/Wire.ts"

export interface Remote {
  /** The MCP endpoint, such as `https://example.com/mcp`. */
  readonly url: string
  /** Leave it out if the provided `HttpClient` signs requests itself. */
  readonly token?: Redacted.Redacted | undefined
}

/** What any server may answer, which is less than this one does. */
const Granted = Schema.Struct({
  refreshBefore: Schema.NullOr(Schema.DateTimeUtcFromString),
  cursor: Cursor,
  truncated: Schema.optionalKey(Schema.Boolean)
})
export type Granted = typeof Granted.Type

interface Params {
  readonly name: string
  readonly [field: string]: unknown
}

const protocol = McpProtocol.v2026_07_28
const _meta = {
  "io.modelcontextprotocol/protocolVersion": protocol.protocolVersion,
  "io.modelcontextprotocol/clientCapabilities": {}
}

/** The error's kind is `Internal` when the same request may work later. */
const request = Effect.fnUntraced(
  function* ({ token, url }: Remote, method: string, params: Params) {
    const headers = {
      "mcp-name": params.name,
      ...(token && { authorization: `Bearer ${Redacted.value(token)}` })
    }
    const transport = yield* McpClient.http({ url, protocol, headers })
    const response = yield* transport.request({
      jsonrpc: "2.0",
      id: 1,
      method,
      params: { ...params, _meta }
    })
    if ("result" in response) return response.result
    const { code, data, message } = response.error
    return yield* new EventsError({ code, message, ...(Predicate.isObject(data) && { data }) })
  },
  Effect.scoped,
  Effect.catchTag("McpClientError", ({ message, reason }) => {
    const status = reason._tag === "HttpError" ? reason.status : 500
    if (status >= 500 || status === 429) return EventsError.of("Internal", message)
    const code = reason._tag === "HttpError" ? reason.code : undefined
    const fallback = status === 401 || status === 403 ? codes.Forbidden : codes.Unsupported
    return new EventsError({ code: code ?? fallback, message })
  }),
  Effect.timeoutOrElse({
    duration: "30 seconds",
    orElse: () => EventsError.of("Internal", "The server did not answer in 30 seconds.")
  })
)

export const subscribe = (
  remote: Remote,
  params: Params
): Effect.Effect<Granted, EventsError, HttpClient.HttpClient> =>
  Effect.flatMap(request(remote, "events/subscribe", params), (result) =>
    Effect.mapError(Schema.decodeUnknownEffect(Granted)(result), ({ message }) =>
      EventsError.of("Internal", `The server's answer to events/subscribe is invalid: ${message}`)
    )
  )

/** Succeeds too if there is no such subscription. */
export const unsubscribe = (
  remote: Remote,
  params: Params
): Effect.Effect<void, EventsError, HttpClient.HttpClient> =>
  request(remote, "events/unsubscribe", params).pipe(
    Effect.catchIf(
      (error) => error.is("NotFound"),
      () => Effect.void
    ),
    Effect.asVoid
  )
