import { Effect, MutableRef, Number as Num, type Scope, type Stream } from "effect"
import * as Access from "../internal/Access.ts"
import { Serverless } from "../internal/seams.ts"
import { Caller } from "../Policy.ts"
import { type Catalog, notFound } from "./Catalog.ts"
import { EventHub, type WebhookMethods } from "./EventHub.ts"
import { EventsError } from "./EventsError.ts"
import * as Feed from "./Feed.ts"
import { frames } from "./frames.ts"
import type * as Wire from "./Wire.ts"

/** The methods of the extension, whichever surface a request came by. */
export interface EventMethods extends WebhookMethods {
  readonly list: Effect.Effect<Wire.ListResult, never, Caller>
  readonly poll: (params: Wire.PollParams) => Effect.Effect<Wire.PollResult, EventsError, Caller>
  /** A refusal fails the effect, before any frame is sent. */
  readonly stream: (
    params: Wire.StreamParams
  ) => Effect.Effect<Stream.Stream<Wire.Frame>, EventsError, Caller | Scope.Scope>
}

const HEARTBEAT_MILLIS = { minimum: 100, default: 30_000, maximum: 60_000 }
const MAX_STREAMS_PER_CALLER = 2000

const countStream = (open: Map<string, number>, callerId: string) =>
  Effect.acquireRelease(
    Effect.suspend(() => {
      const count = open.get(callerId) ?? 0
      if (count < MAX_STREAMS_PER_CALLER) return Effect.succeed(open.set(callerId, count + 1))
      const max = MAX_STREAMS_PER_CALLER
      const message = `A caller may hold ${max} streams open.`
      return Effect.fail(EventsError.of("ResourceExhausted", message, { limit: "streams", max }))
    }),
    () =>
      Effect.sync(() => {
        const count = open.get(callerId)! - 1
        if (count === 0) open.delete(callerId)
        else open.set(callerId, count)
      })
  )

/** Needs the server's services around it, and keeps them for the events' own functions. */
export const make = Effect.fnUntraced(function* (
  catalog: Catalog
): Effect.fn.Return<EventMethods, never, EventHub> {
  const hub = yield* EventHub
  const services = yield* Effect.context<EventHub>()

  const open = Effect.fnUntraced(function* (params: Wire.PollParams) {
    const caller = yield* Caller
    return yield* Feed.open(yield* catalog.find(params.name), params.arguments).pipe(
      Effect.provideService(Caller, caller),
      Effect.provideContext(services)
    )
  })
  const access = yield* Access.current
  const isServerless = yield* Serverless
  const offered = catalog.all.filter(({ event }) => event.source || !isServerless)
  const webhooks = Effect.sync(() => MutableRef.get(hub.webhooks))

  return {
    list: Effect.zipWith(webhooks, access.list(offered), ({ areOffered }, visible) => ({
      events: visible.map(({ event, inputSchema, payloadSchema }) => ({
        name: event.name,
        description: event.description,
        delivery: areOffered ? ["poll", "push", "webhook"] : ["poll", "push"],
        inputSchema,
        payloadSchema
      }))
    })),

    poll: Effect.fnUntraced(function* (params) {
      const feed = yield* open(params)
      yield* feed.lease
      const { cursor, entries, hasMore, truncated } = yield* feed.read(params)
      const events = entries.map(({ occurrence: { cursor: _own, ...occurrence } }) => occurrence)
      return { events, cursor, truncated, hasMore, nextPollMs: feed.pollMillis }
    }),

    stream: Effect.fnUntraced(function* (params) {
      const caller = yield* Caller
      const feed = yield* open(params)
      yield* countStream(hub.openStreams, Caller.ownerOf(caller))
      yield* feed.hold
      const heartbeatMs = Num.clamp(
        params.heartbeatMs ?? HEARTBEAT_MILLIS.default,
        HEARTBEAT_MILLIS
      )
      return frames(feed, yield* feed.read(params), heartbeatMs)
    }),

    subscribe: (params) => Effect.flatMap(webhooks, ({ subscribe }) => subscribe(params)),
    unsubscribe: (params) => Effect.flatMap(webhooks, ({ unsubscribe }) => unsubscribe(params))
  }
})

/** The methods inside Effect's middleware. REST and RPC run that around their operations instead. */
export const behindMiddleware = Effect.fnUntraced(function* (
  catalog: Catalog
): Effect.fn.Return<EventMethods, never, EventHub> {
  const access = yield* Access.current
  const methods = yield* make(catalog)
  const enter =
    <Params extends { readonly name: string }, A, R>(
      method: (params: Params) => Effect.Effect<A, EventsError, R>
    ) =>
    (params: Params) =>
      Effect.flatMap(catalog.find(params.name), ({ item }) =>
        Effect.mapError(access.enter(item, params, method(params)), (error) => {
          if (error instanceof EventsError) return error
          if (error instanceof Access.Unknown) return notFound(item.name)
          return EventsError.forbidden(error.message)
        })
      )
  const { poll, stream } = methods
  // The webhooks' routes have an index of their own, to which a test may give other events.
  const subscribe: EventMethods["subscribe"] = (params) =>
    catalog.all.some(({ event }) => event.name === params.name)
      ? enter(methods.subscribe)(params)
      : methods.subscribe(params)
  return { ...methods, poll: enter(poll), stream: enter(stream), subscribe }
})
