import { type DateTime, Effect, Schema } from "effect"
import type { Occurrence } from "./Wire.ts"

/** What a typed subscriber receives. */
export type Received<Payload> =
  | {
      readonly _tag: "Occurrence"
      readonly id: string
      readonly timestamp: DateTime.Utc
      readonly payload: Payload
    }
  /** Occurrences may have been missed: read the current state by other means. */
  | { readonly _tag: "Gap" }

export const gap: Received<never> = { _tag: "Gap" }

export const decoder = <Payload>(
  payload: Schema.Codec<Payload, unknown>
): ((occurrence: Occurrence) => Effect.Effect<Received<Payload>, Schema.SchemaError>) => {
  const decode = Schema.decodeUnknownEffect(
    Schema.toCodecJson(Schema.Struct({ timestamp: Schema.DateTimeUtc, data: payload }))
  )
  return (occurrence) =>
    Effect.map(decode(occurrence), ({ data, timestamp }) => ({
      _tag: "Occurrence",
      id: occurrence.eventId,
      timestamp,
      payload: data
    }))
}
