import { Effect, Option, type Schema, Scope } from "effect"
import type { McpServer } from "effect/ai"
import { Caller } from "../../Policy.ts"
import { deadline, type McpTestError } from "../../testing/JsonRpcPeer.ts"
import { DEFAULT_TIMEOUT } from "../../testing/McpConnection.ts"
import * as Catalog from "../Catalog.ts"
import type { EventHub } from "../EventHub.ts"
import type { EventsError } from "../EventsError.ts"
import * as Feed from "../Feed.ts"
import type { McpEvent } from "../McpEvent.ts"
import * as Received from "../Received.ts"
import * as Upstreams from "../Upstreams.ts"

/** Who subscribes, with which arguments, and from where. */
export interface Options<Arguments> {
  /** As a client sends them. */
  readonly arguments?: Arguments
  /** Default: the local user, who holds every scope. */
  readonly caller?: Caller["Service"]
  /** Default: now. */
  readonly cursor?: string
}

/** A test's subscription to an event, as `make` returns it. */
export interface EventWatch<Payload> {
  /** The next occurrence or gap. It gives up after 20 seconds of real time. */
  readonly next: Effect.Effect<Received.Received<Payload>, EventsError | McpTestError>
  /** Everything that has happened and was not taken yet. It does not wait. */
  readonly soFar: Effect.Effect<ReadonlyArray<Received.Received<Payload>>, EventsError>
  /** How far the event was read. */
  readonly cursor: Effect.Effect<string>
}

const NEEDS_SCOPE = "An event with a subscription hook needs a scope: use Effect.scoped."

/**
 * Subscribes in process, through the event's scopes, `authorize` and `filter`, even if the event is
 * hidden. It has its position when it returns, so whatever the test does next is seen.
 * Provide `EventHub.layer` around the test. It holds the event's `subscription` hook until the
 * test's scope closes.
 */
export const make = Effect.fnUntraced(function* <
  Parameters extends Schema.Codec<unknown, unknown>,
  Payload extends Schema.Codec<unknown, unknown>,
  R
>(
  event: McpEvent<Parameters, Payload, R>,
  options: Options<Parameters["Encoded"]> = {}
): Effect.fn.Return<
  EventWatch<Payload["Type"]>,
  EventsError,
  EventHub | Exclude<McpServer.McpRequest.Without<R>, Caller>
> {
  const inScope = Option.match(yield* Effect.serviceOption(Scope.Scope), {
    onSome: (scope) => Scope.provide(scope),
    onNone: () => (event.subscription ? () => Effect.die(NEEDS_SCOPE) : Effect.scoped)
  })
  const upstreams = yield* inScope(Upstreams.make([event]))
  const feed = yield* Feed.open(
    Catalog.serve({ ...event, visible: undefined }),
    options.arguments
  ).pipe(
    Effect.provideService(Caller, options.caller ?? Caller.local),
    Effect.provideService(Upstreams.Upstreams, upstreams)
  )
  yield* inScope(feed.hold)
  const decode = Received.decoder<Payload["Type"]>(event.payload)
  const unread: Array<Received.Received<Payload["Type"]>> = []
  let cursor = options.cursor ?? (yield* feed.read({})).cursor

  const keep = Effect.fnUntraced(function* (page: Feed.Page) {
    if (page.truncated) unread.push(Received.gap)
    for (const { occurrence } of page.entries) unread.push(yield* Effect.orDie(decode(occurrence)))
    cursor = page.cursor
    return page.hasMore
  })

  return {
    next: Effect.gen(function* () {
      while (unread.length === 0) yield* keep(yield* feed.next(cursor))
      return unread.shift()!
    }).pipe(Effect.raceFirst(deadline(`an occurrence of ${event.name}`, DEFAULT_TIMEOUT))),
    soFar: Effect.gen(function* () {
      let hasMore = true
      while (hasMore) hasMore = yield* keep(yield* feed.read({ cursor }))
      return unread.splice(0)
    }),
    cursor: Effect.sync(() => cursor)
  }
})
