import { Schema, Struct } from "effect"
import { ErrorObject } from "../extension/ErrorObject.ts"
import { publicFields } from "../ToolFailure.ts"

/** The JSON-RPC codes that the Events extension uses. */
const codes = {
  NotFound: -32023,
  Forbidden: -32024,
  ResourceExhausted: -32025,
  Unsupported: -32026,
  CallbackEndpointError: -32027,
  InvalidParams: -32602,
  Internal: -32603
} as const

export type Kind = keyof typeof codes

export { ErrorObject }

/** Why a subscription was refused or has ended. All of it is shown to the subscriber. */
export class EventsError extends Schema.TaggedError<EventsError>()("EventsError", {
  message: Schema.String,
  ...publicFields(Struct.omit(ErrorObject.fields, ["message"]))
}) {
  static of(kind: Kind, message: string, data?: ErrorObject["data"]): EventsError {
    return new EventsError({ code: codes[kind], message, ...(data && { data }) })
  }

  /** For an event's `authorize`. */
  static forbidden(message: string): EventsError {
    return EventsError.of("Forbidden", message)
  }

  is(kind: Kind): boolean {
    return this.code === codes[kind]
  }

  toWire(): ErrorObject {
    return { code: this.code, message: this.message, ...(this.data && { data: this.data }) }
  }
}
