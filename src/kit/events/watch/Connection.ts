import { Effect, Predicate, Schema, Stream } from "effect"
import type { Link } from "../../internal/seams.ts"
import { ErrorObject, EventsError } from "../EventsError.ts"

export interface Params {
  readonly name: string
  readonly [field: string]: unknown
}

/**
 * Carries the extension's messages to a server and back, as JSON. An error's kind is `Internal` when
 * the same request may work later.
 */
export interface Connection {
  readonly request: (
    verb: "poll" | "subscribe" | "unsubscribe",
    params: Params
  ) => Effect.Effect<unknown, EventsError>
  /** The frames of a stream, unless the transport carries none. */
  readonly stream?: (params: Params) => Stream.Stream<unknown, EventsError>
}

export const fromStatus = (status: number, message: string): EventsError => {
  if (status === 401 || status === 403) return EventsError.forbidden(message)
  const passes = status >= 500 || status === 408 || status === 429
  return EventsError.of(passes ? "Internal" : "Unsupported", message)
}

export const lost = ({ message }: { readonly message: string }): EventsError =>
  EventsError.of("Internal", message)

const isErrorObject = Schema.is(ErrorObject)

const fromCallError = (error: object): EventsError => {
  const { _tag, fields, message, scopes, status } = error as Error & Record<string, unknown>
  const own = { ...(Predicate.isObject(fields) && fields), message }
  if (isErrorObject(own)) return new EventsError(own)
  switch (_tag) {
    case "InvalidArguments":
      return EventsError.of("InvalidParams", message)
    case "Forbidden":
      return EventsError.of("Forbidden", message, { scopes })
    case "UnknownTool":
      return EventsError.of("NotFound", message)
    case "ToolFailed":
      return EventsError.of("Unsupported", message)
    case "Refused":
      return fromStatus(Number(status), message)
    default:
      return lost({ message: message || "The connection broke." })
  }
}

/** Over REST or RPC, where each event has operations of its own. */
export const overOperations = (link: Extract<Link, { _tag: "Operations" }>): Connection => {
  const at = (name: string, verb: string) =>
    ({ path: `/api/events/${name}/${verb}`, tag: `events/${name}/${verb}` }) as const
  return {
    request: (verb, { name, ...rest }) =>
      Effect.mapError(link.call(at(name, verb), rest), fromCallError),
    stream: ({ name, ...rest }) =>
      Stream.mapError(link.stream(at(name, "stream"), rest), fromCallError)
  }
}

/** Sends a request, and decodes its answer. */
export const ask = <A>(
  connection: Connection,
  verb: Parameters<Connection["request"]>[0],
  params: Params,
  answer: Schema.Codec<A, unknown>
): Effect.Effect<A, EventsError> =>
  connection.request(verb, params).pipe(
    Effect.flatMap(decoder(answer, `events/${verb}`)),
    // Longer than an event's own functions may take.
    Effect.timeoutOrElse({
      duration: "45 seconds",
      orElse: () => EventsError.of("Internal", "The server did not answer in 45 seconds.")
    })
  )

export const decoder = <A>(
  schema: Schema.Codec<A, unknown>,
  method: string
): ((json: unknown) => Effect.Effect<A, EventsError>) => {
  const decode = Schema.decodeUnknownEffect(schema)
  return (json) =>
    Effect.mapError(decode(json), ({ message }) =>
      EventsError.of("Internal", `The server's answer to ${method} is invalid: ${message}`)
    )
}
