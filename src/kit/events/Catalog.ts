import { Cause, Effect } from "effect"
import type * as Access from "../internal/Access.ts"
import { refuseRepeats } from "../internal/effectCore.ts"
import type { Node } from "../internal/json.ts"
import * as StrictInput from "../internal/StrictInput.ts"
import { nameFlaw } from "../ToolCall.ts"
import { truncate } from "../ToolFailure.ts"
import * as ToolJsonSchema from "../ToolJsonSchema.ts"
import { EventsError } from "./EventsError.ts"
import type * as McpEvent from "./McpEvent.ts"

/** An event with its schemas as they are served. */
export interface Served {
  readonly event: McpEvent.McpEvent
  readonly item: Access.Item
  readonly inputSchema: Node
  readonly payloadSchema: Node
  readonly decode: StrictInput.Decoder<unknown>
}

export interface Catalog {
  /** Sorted by name. */
  readonly all: ReadonlyArray<Served>
  readonly find: (name: string) => Effect.Effect<Served, EventsError>
}

export const itemOf = (event: McpEvent.McpEvent): Access.Item => ({
  ...event,
  kind: "event",
  event: event.name
})

export const notFound = (name: string): EventsError =>
  EventsError.of("NotFound", `There is no event "${truncate(name)}".`, { kind: "event" })

export const serve = (event: McpEvent.McpEvent): Served => {
  const exact = ToolJsonSchema.fromSchema(event.parameters, { strict: true })
  return {
    event,
    item: itemOf(event),
    inputSchema: ToolJsonSchema.objectRooted(exact),
    payloadSchema: ToolJsonSchema.output(event.payload) ?? {},
    decode: StrictInput.decoder(event.parameters, exact, { strict: true })
  }
}

export const make = (events: McpEvent.Index): Catalog => {
  const all = Object.values(events)
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(serve)
  const byName = new Map(all.map((served) => [served.event.name, served]))
  return {
    all,
    find: (name) => {
      const served = byName.get(name)
      return served ? Effect.succeed(served) : Effect.fail(notFound(name))
    }
  }
}

const flawOf = ({ event, inputSchema, payloadSchema }: Served): string | undefined => {
  const inName = nameFlaw(event.name)
  if (inName !== undefined) return inName
  if (inputSchema["type"] !== "object" || payloadSchema["type"] !== "object") {
    return "parameters and payload must each be a Schema.Struct with fields, or be left out"
  }
  return undefined
}

/** Fails on an event that cannot be served as it is declared. */
export const check = Effect.fnUntraced(function* ({
  all
}: Catalog): Effect.fn.Return<void, Cause.IllegalArgumentError> {
  yield* refuseRepeats(
    "event",
    all.map(({ event }) => event.name)
  )
  for (const served of all) {
    const flaw = flawOf(served)
    if (flaw === undefined) continue
    const message = `Cannot serve the event "${served.event.name}": ${flaw}.`
    return yield* Effect.fail(new Cause.IllegalArgumentError(message))
  }
})
