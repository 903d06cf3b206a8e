import { Cause, Clock, Duration, Effect, Predicate } from "effect"
import { Caller } from "../Caller.ts"
import * as ToolCall from "../ToolCall.ts"
import type { Served } from "./Catalog.ts"
import { EventHub } from "./EventHub.ts"
import { EventsError } from "./EventsError.ts"
import type { Entry } from "./Reader.ts"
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
export interface Feed {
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

/** Decodes the arguments and authorizes the caller. The surface provides the server's services. */
export const open = Effect.fnUntraced(function* (
  { decode, event }: Served,
  input: unknown
): Effect.fn.Return<Feed, EventsError, Caller | EventHub> {
  const caller = yield* Caller
  const topic = (yield* EventHub).topic(event)
  const services = yield* Effect.context<never>()

  const { scopes = [] } = event
  if (!Caller.holds(caller, scopes)) {
    const message = Caller.requirement(event.name, scopes)
    return yield* EventsError.of("Forbidden", message, { scopes })
  }
  const parameters = (yield* Effect.mapError(decode(input ?? {}), ({ message }) =>
    EventsError.of("InvalidParams", message)
  )) as never

  const scrub = (cause: Cause.Cause<unknown>): Effect.Effect<never, EventsError> => {
    if (Cause.hasInterruptsOnly(cause)) return Effect.failCause(cause as Cause.Cause<never>)
    const error = Cause.squash(cause)
    if (error instanceof EventsError) return Effect.fail(error)
    return Effect.andThen(
      ToolCall.report(cause, `Event ${event.name}`),
      EventsError.of("Internal", `${event.name} could not be read.`)
    )
  }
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
  const { authorize: check } = event
  const authorize = check
    ? Effect.catchCause(
        own(() => check(parameters)),
        scrub
      )
    : Effect.void
  const isVisible = ({ payload, to }: Entry): boolean =>
    (to === undefined || to === caller.id) &&
    (event.filter?.(payload as never, parameters, caller) ?? true)

  const read: Feed["read"] = Effect.fnUntraced(function* ({
    cursor,
    maxAgeMs,
    maxEvents = BATCH_SIZE
  }) {
    if (Predicate.isNullish(cursor)) return emptyAt(yield* latest, false)
    const floor = maxAgeMs === undefined ? -Infinity : (yield* Clock.currentTimeMillis) - maxAgeMs
    let from = cursor
    let truncated = false
    for (let skipped = 0; skipped < MAX_SKIPPED_BATCHES; skipped++) {
      const batch = yield* batchAfter(from)
      const lastOld = batch.entries.findLastIndex(({ millis }) => millis < floor)
      const skippedTo = batch.entries[lastOld]?.occurrence.cursor ?? batch.resumedAt
      truncated ||= skippedTo !== undefined
      from = skippedTo ?? from
      if (batch.hasMore && lastOld >= 0 && lastOld === batch.entries.length - 1) continue

      const visible = batch.entries.filter((entry, index) => index > lastOld && isVisible(entry))
      const entries = visible.slice(0, maxEvents)
      return visible.length > maxEvents
        ? { from, truncated, entries, cursor: entries.at(-1)!.occurrence.cursor, hasMore: true }
        : { from, truncated, entries, cursor: batch.cursor, hasMore: batch.hasMore }
    }
    return emptyAt(yield* latest, true)
  }, Effect.catchCause(scrub))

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
  return { read, next, pollMillis: Math.ceil(sourceMillis ?? LOG_POLL_MILLIS) }
})
