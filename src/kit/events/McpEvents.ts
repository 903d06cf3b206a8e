/** Adds the Events extension to Effect's adapter for revision 2026-07-28. */
import { Effect, Layer, Predicate, type Schema, Stream } from "effect"
import type { McpProtocol } from "effect/ai"
import * as Methods from "../extension/Methods.ts"
import * as Access from "../internal/Access.ts"
import { EVENTS_EXTENSION } from "../internal/seams.ts"
import type * as Surface from "../Surface.ts"
import * as Catalog from "./Catalog.ts"
import { EventHub } from "./EventHub.ts"
import * as EventMethods from "./EventMethods.ts"
import * as EventOperations from "./EventOperations.ts"
import { EventsError } from "./EventsError.ts"
import type * as McpEvent from "./McpEvent.ts"
import * as Upstreams from "./Upstreams.ts"
import * as Wire from "./Wire.ts"

const METHODS = ["list", "poll", "stream", "subscribe", "unsubscribe"].map((it) => `events/${it}`)
const NOTIFICATION = "notifications/events/"
const notifications = ["active", "event", "heartbeat", "error", "terminated"].map((type) =>
  Methods.untyped(NOTIFICATION + type)
)
/** A payload is encoded once, when it is published, and not again for each subscriber. */
const alreadyEncoded: McpProtocol.PayloadCodecs = { decode: Effect.succeed, encode: Effect.succeed }

const handlersOf = (methods: EventMethods.EventMethods, context: Methods.Connection) => {
  const respond = <A, R>(effect: Effect.Effect<A, EventsError | Methods.ErrorObject, R>) =>
    Effect.mapError(effect, (error) => (error instanceof EventsError ? error.toWire() : error))
  const decode = <A extends { readonly name: string }>(schema: Schema.Codec<A>, params: unknown) =>
    Effect.tap(Wire.decodeParams(schema, params, "ignore"), ({ name }) =>
      Methods.checkNameHeader(name)
    )

  return {
    "events/list": (params: unknown) =>
      respond(
        Predicate.hasProperty(params, "cursor") && Predicate.isNotNullish(params.cursor)
          ? EventsError.of("InvalidParams", "Unknown cursor: the list has one page.")
          : methods.list
      ),
    "events/poll": (params: unknown) =>
      respond(Effect.flatMap(decode(Wire.PollParams, params), methods.poll)),
    "events/subscribe": (params: unknown) =>
      respond(Effect.flatMap(decode(Wire.SubscribeParams, params), methods.subscribe)),
    "events/unsubscribe": (params: unknown) =>
      respond(Effect.flatMap(decode(Wire.UnsubscribeParams, params), methods.unsubscribe)),
    "events/stream": (params: unknown, { client, requestId }: Methods.Request) => {
      const _meta = { "io.modelcontextprotocol/subscriptionId": requestId }
      const send = ({ type, ...fields }: Wire.Frame) =>
        context.sendNotification(Methods.REVISION, client.id, {
          tag: NOTIFICATION + type,
          payload: { ...fields, _meta }
        })
      const deliver = decode(Wire.StreamParams, params).pipe(
        Effect.flatMap(methods.stream),
        Effect.flatMap((frames) =>
          Effect.raceFirst(Stream.runForEach(frames, send), context.awaitClientEnd ?? Effect.never)
        )
      )
      return respond(Effect.as(Effect.scoped(deliver), { _meta }))
    }
  }
}

const adapt = (
  adapter: McpProtocol.ProtocolAdapter,
  catalog: Catalog.Catalog
): McpProtocol.ProtocolAdapter => ({
  ...Methods.add(adapter, {
    extension: EVENTS_EXTENSION,
    methods: METHODS,
    handlers: (connection) =>
      Effect.map(EventMethods.behindMiddleware(catalog), (it) => handlersOf(it, connection))
  }),
  serverNotificationRpcs: {
    requests: new Map([
      ...adapter.serverNotificationRpcs.requests,
      ...notifications.map((rpc) => [rpc._tag, rpc] as const)
    ])
  },
  payloadCodecs: (rpc) =>
    rpc._tag.startsWith(NOTIFICATION) ? alreadyEncoded : adapter.payloadCodecs(rpc)
})

const REACH = {
  process:
    "Published events stay in this process, so no replica gets them and a restart loses them. To share them, run `create-effect-mcp add-feature database` and use PostgreSQL",
  machine:
    "Published events stay in this SQLite database, so only the processes that open its file get them. For replicas, set DATABASE_URL to PostgreSQL"
}

const register = ({ all }: Catalog.Catalog) =>
  Effect.map(Access.current, ({ registered }) => {
    for (const { item } of all) registered.set(`event ${item.name}`, item)
  })

const logReach = EventHub.use(({ reach }) =>
  reach === "network" ? Effect.void : Effect.logInfo(REACH[reach])
)

/**
 * Serves the events of an index, on every MCP transport, and over REST and RPC if
 * the project has them.
 */
export const extension = <Events extends McpEvent.Index>(
  events: Events
): Surface.Extension<McpEvent.Requirements<Events>> => {
  const catalog = Catalog.make(events)
  return {
    check: Catalog.check(catalog),
    layer: Layer.merge(
      Upstreams.layer(Object.values(events)),
      Layer.effectDiscard(register(catalog))
    ),
    whenListening: Object.values(events).some(({ source }) => !source) ? logReach : Effect.void,
    operations: () => EventOperations.all(events),
    adapt: (protocol) =>
      protocol.protocolVersion === Methods.REVISION ? adapt(protocol, catalog) : protocol
  }
}
