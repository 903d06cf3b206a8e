/** The messages of the MCP Events extension (SEP-3415). REST and RPC carry the same ones. */
import { Effect, Schema } from "effect"
import { truncate } from "../ToolFailure.ts"
import { ErrorObject, EventsError } from "./EventsError.ts"

const Fields = Schema.Record(Schema.String, Schema.Unknown)
const Millis = Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))
const Positive = Schema.Int.check(Schema.isGreaterThan(0))
/** Absent means the same as `null`: start from now. */
export const Cursor = Schema.optionalKey(
  Schema.NullOr(Schema.String.check(Schema.isMaxLength(4096)))
)

const Descriptor = Schema.Struct({
  name: Schema.String,
  description: Schema.String,
  delivery: Schema.Array(Schema.Literals(["poll", "push", "webhook"])),
  inputSchema: Fields,
  payloadSchema: Fields
})

export const ListResult = Schema.Struct({ events: Schema.Array(Descriptor) })
export type ListResult = typeof ListResult.Type

export const Occurrence = Schema.Struct({
  eventId: Schema.String,
  name: Schema.String,
  timestamp: Schema.String,
  data: Fields,
  cursor: Cursor
})
export type Occurrence = typeof Occurrence.Type

const selection = { name: Schema.String, arguments: Schema.optionalKey(Fields) }
const resumption = { ...selection, cursor: Cursor, maxAgeMs: Schema.optionalKey(Millis) }

export const PollParams = Schema.Struct({ ...resumption, maxEvents: Schema.optionalKey(Positive) })
export type PollParams = typeof PollParams.Type

export const PollResult = Schema.Struct({
  events: Schema.Array(Occurrence),
  cursor: Schema.String,
  truncated: Schema.Boolean,
  hasMore: Schema.Boolean,
  nextPollMs: Millis
})
export type PollResult = typeof PollResult.Type

export const StreamParams = Schema.Struct({
  ...resumption,
  heartbeatMs: Schema.optionalKey(Positive)
})
export type StreamParams = typeof StreamParams.Type

/** One message of a stream. Over MCP, `type` ends the notification's method. */
export const Frame = Schema.Union([
  Schema.Struct({
    type: Schema.Literal("active"),
    cursor: Schema.String,
    truncated: Schema.Boolean,
    heartbeatMs: Positive
  }),
  Schema.Struct({ type: Schema.Literal("event"), ...Occurrence.fields }),
  Schema.Struct({ type: Schema.Literal("heartbeat"), cursor: Schema.String }),
  Schema.Struct({ type: Schema.Literals(["error", "terminated"]), error: ErrorObject })
])
export type Frame = typeof Frame.Type

export const SubscribeParams = Schema.Struct({
  ...resumption,
  delivery: Schema.Struct({
    mode: Schema.Literal("webhook"),
    url: Schema.String,
    secret: Schema.String
  }),
  ttlMs: Schema.optionalKey(Schema.NullOr(Millis))
})
export type SubscribeParams = typeof SubscribeParams.Type

/** All that a subscriber learns of a failed delivery, so that it cannot probe other hosts. */
export const DeliveryError = Schema.Literals([
  "connection_refused",
  "timeout",
  "tls_error",
  "http_4xx",
  "http_5xx",
  "challenge_failed"
])
export type DeliveryError = typeof DeliveryError.Type

export const DeliveryStatus = Schema.Struct({
  active: Schema.Boolean,
  lastDeliveryAt: Schema.NullOr(Schema.String),
  lastError: Schema.NullOr(DeliveryError),
  failedSince: Schema.optionalKey(Schema.String)
})
export type DeliveryStatus = typeof DeliveryStatus.Type

export const SubscribeResult = Schema.Struct({
  id: Schema.String,
  refreshBefore: Schema.String,
  cursor: Schema.String,
  truncated: Schema.Boolean,
  deliveryStatus: Schema.optionalKey(DeliveryStatus)
})
export type SubscribeResult = typeof SubscribeResult.Type

export const UnsubscribeParams = Schema.Struct({
  ...selection,
  delivery: Schema.Struct({ url: Schema.String })
})
export type UnsubscribeParams = typeof UnsubscribeParams.Type

/** Decodes a request, and says what is wrong with one that does not fit. */
export const decodeParams = <A>(
  schema: Schema.Codec<A>,
  params: unknown,
  onExcessProperty: "ignore" | "error"
): Effect.Effect<A, EventsError> =>
  Effect.mapError(Schema.decodeUnknownEffect(schema)(params, { onExcessProperty }), (error) =>
    EventsError.of("InvalidParams", `Invalid request: ${truncate(error.message, 400)}`)
  )
