import { Cause, Clock, Duration, Effect, Option, Predicate } from "effect"
import * as Access from "../internal/Access.ts"
import { Serverless } from "../internal/seams.ts"
import { Caller, Forbidden } from "../Policy.ts"
import * as ToolCall from "../ToolCall.ts"
import { notFound, type Served } from "./Catalog.ts"
import { EventHub } from "./EventHub.ts"
import { EventsError } from "./EventsError.ts"
import type { BadRow, Entry } from "./Reader.ts"
import { receives } from "./recipient.ts"
import * as Upstreams from "./Upstreams.ts"
import type { PollParams } from "./Wire.ts"

export interface Page {
  /** Where the page begins: the cursor that was asked for, unless `truncated`. */
  readonly from: string
  /** Occurrences before `from` may have been missed. */
  readonly truncated: boolean
  readonly entries: ReadonlyArray<Entry>
  readonly cursor: string
  readonly hasMore: boolean
}

/** What one caller may receive of one event. Every delivery mode and surface reads through it. */
export interface Feed extends Pick<Upstreams.Upstream, "hold" | "lease"> {
  /** The page at a subscriber's cursor, which may be empty. */
  readonly read: (
    request: Pick<PollParams, "cursor" | "maxAgeMs" | "maxEvents">
  ) => Effect.Effect<Page, EventsError>
  /** Waits for a page that moves on from `cursor`. */
  readonly next: (cursor: string) => Effect.Effect<Page, EventsError>
  /** How long to leave between two polls. */
  readonly pollMillis: number
}

/** How long to wait after a read that failed. */
export const RETRY_DELAY = Duration.seconds(5)

const BATCH_SIZE = 256
/** How many batches `maxAgeMs` may skip before delivery starts from now. */
const MAX_SKIPPED_BATCHES = 100
const SOURCE_INTERVAL = Duration.seconds(5)
const LOG_POLL_MILLIS = 1000
const SOURCE_TIMEOUT = Duration.seconds(30)
const AUTHORIZE_MILLIS = 60_000

const emptyAt = (cursor: string, truncated: boolean): Page => ({
  from: cursor,
  truncated,
  entries: [],
  cursor,
  hasMore: false
})

const cursorOf = (entry: Entry | BadRow): string =>
  "cause" in entry ? entry.cursor : entry.occurrence.cursor

const scrubber =
  (name: string) =>
  (cause: Cause.Cause<unknown>): Effect.Effect<never, EventsError> => {
    if (Cause.hasInterruptsOnly(cause)) return Effect.failCause(cause as Cause.Cause<never>)
    const error = Cause.squash(cause)
    if (error instanceof EventsError) return Effect.fail(error)
    if (error instanceof Forbidden) {
      const { message, scopes } = error
      return EventsError.of("Forbidden", message, scopes.length > 0 ? { scopes } : undefined)
    }
    return Effect.andThen(
      ToolCall.report(cause, `Event ${name}`),
      EventsError.of("Internal", `${name} could not be read.`)
    )
  }

/** Puts the caller through the policy. The surface provides the server's services. */
export const open = Effect.fnUntraced(function* (
  served: Served,
  input: unknown
): Effect.fn.Return<Feed, EventsError, Caller | EventHub> {
  const { item } = served
  const access = yield* Access.current
  if (!(yield* access.sees(item))) return yield* notFound(item.name)
  return yield* Effect.catchCause(
    access
      .guard(item, { action: "call", input }, () => make(served, input))
      .pipe(
        Effect.tapError((error) =>
          Access.OnRefusal.useSync((tell) => error instanceof Forbidden && tell(error))
        )
      ),
    scrubber(item.name)
  )
})

const make = Effect.fnUntraced(function* (
  { decode, event, item }: Served,
  input: unknown
): Effect.fn.Return<Feed, EventsError, Caller | EventHub> {
  const isServerless = yield* Serverless
  if (!event.source && isServerless) {
    return yield* EventsError.of(
      "Unsupported",
      `${event.name} is kept in the memory of a process, and this server keeps no process between requests. Only an event that reads a source works here.`
    )
  }
  const caller = yield* Caller
  const topic = (yield* EventHub).topic(event)
  const services = yield* Effect.context<never>()

  const parameters = (yield* Effect.mapError(decode(input ?? {}), ({ message }) =>
    EventsError.of("InvalidParams", message)
  )) as never

  const upstreams = Option.getOrUndefined(yield* Effect.serviceOption(Upstreams.Upstreams))
  const upstream = upstreams?.get(event.name)?.(parameters) ?? Upstreams.none

  const scrub = scrubber(event.name)
  /**
   * The event's own functions get a scope, a time limit and the services that it was opened with.
   */
  const own = <A>(effect: () => Effect.Effect<A, unknown, unknown>) =>
    Effect.suspend(effect).pipe(
      Effect.scoped,
      Effect.timeout(SOURCE_TIMEOUT),
      Effect.provideContext(services)
    ) as Effect.Effect<A, unknown>

  const source = event.source?.(parameters)
  const latest = source ? own(() => source.latest) : topic.log.latest
  const batchAfter = (cursor: string) =>
    source ? own(() => source.read(cursor, BATCH_SIZE)) : topic.log.read(cursor, BATCH_SIZE)
  const check = event.authorize
  const authorize = check
    ? Effect.catchCause(
        own(() => Access.authorize(item, parameters)),
        scrub
      )
    : Effect.void
  /** Nothing if the entry is not for this subscriber. One on which the filter throws is bad. */
  const screen = (entry: Entry | BadRow): Entry | BadRow | undefined => {
    if (entry.to !== undefined && entry.to === upstream.gapMark) {
      return { cause: Cause.empty, cursor: cursorOf(entry), to: entry.to }
    }
    if (entry.to !== undefined && !receives(caller, entry.to)) return undefined
    if ("cause" in entry || event.filter === undefined) return entry
    try {
      return event.filter(entry.payload as never, parameters, caller) ? entry : undefined
    } catch (error) {
      return { cause: Cause.die(error), cursor: cursorOf(entry), to: entry.to }
    }
  }

  const read: Feed["read"] = Effect.fnUntraced(
    function* ({ cursor, maxAgeMs, maxEvents = BATCH_SIZE }) {
      const openedAt = yield* upstream.opened
      if (Predicate.isNullish(cursor)) return emptyAt(openedAt ?? (yield* latest), false)
      const floor = maxAgeMs === undefined ? -Infinity : (yield* Clock.currentTimeMillis) - maxAgeMs
      let from = cursor
      let truncated = false
      for (let skipped = 0; skipped < MAX_SKIPPED_BATCHES; skipped++) {
        const batch = yield* batchAfter(from)
        const lastOld = batch.entries.findLastIndex((it) => "millis" in it && it.millis < floor)
        const skippedTo = lastOld >= 0 ? cursorOf(batch.entries[lastOld]!) : batch.resumedAt
        truncated ||= skippedTo !== undefined
        from = skippedTo ?? from
        if (batch.hasMore && lastOld >= 0 && lastOld === batch.entries.length - 1) continue

        const entries: Array<Entry> = []
        for (const each of batch.entries.slice(lastOld + 1)) {
          const entry = screen(each)
          if (entry === undefined) continue
          // A gap comes before a page's entries, so a bad row begins the next page.
          if (entries.length >= ("cause" in entry ? 1 : maxEvents)) {
            return { from, truncated, entries, cursor: cursorOf(entries.at(-1)!), hasMore: true }
          }
          if ("cause" in entry) {
            const doing = `Sending ${event.name} at the cursor ${entry.cursor}`
            if (entry.cause !== Cause.empty) yield* ToolCall.report(entry.cause, doing)
            from = entry.cursor
            truncated = true
          } else entries.push(entry)
        }
        return { from, truncated, entries, cursor: batch.cursor, hasMore: batch.hasMore }
      }
      return emptyAt(yield* latest, true)
    },
    Effect.scoped,
    Effect.catchCause(scrub)
  )

  const sourceMillis = source && Duration.toMillis(event.interval ?? SOURCE_INTERVAL)
  const idleMillis = Math.min(sourceMillis ?? Infinity, check ? AUTHORIZE_MILLIS : Infinity)
  const next = Effect.fnUntraced(function* (cursor: string) {
    while (true) {
      const changed = topic.nextChange()
      const page = yield* read({ cursor })
      // After the read, so that nothing which happened since access ended can be on the page.
      yield* authorize
      if (page.cursor !== cursor || page.truncated) return page
      yield* idleMillis === Infinity ? changed : Effect.timeoutOption(changed, idleMillis)
    }
  })

  yield* authorize
  return {
    read,
    next,
    hold: upstream.hold,
    // Nothing may outlast a request there, so each read opens the hook for itself.
    lease: isServerless ? Effect.void : upstream.lease,
    pollMillis: Math.ceil(sourceMillis ?? LOG_POLL_MILLIS)
  }
})
