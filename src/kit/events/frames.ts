import { Array as Arr, Effect, Option, Result, Stream } from "effect"
import type { EventsError } from "./EventsError.ts"
import { type Feed, type Page, RETRY_DELAY } from "./Feed.ts"
import type { Frame } from "./Wire.ts"

type Step = Page | EventsError | "heartbeat"

interface State {
  readonly cursor: string
  readonly hasFailed: boolean
}

const isError = (step: Step): step is EventsError => step instanceof Error

/**
 * The pages after `start`. A failed read is reported and tried again; a refusal is the last step.
 */
const follow = (feed: Feed, start: string): Stream.Stream<Step> =>
  Stream.paginate(
    { cursor: start, hasFailed: false },
    Effect.fnUntraced(function* ({
      cursor,
      hasFailed
    }: State): Effect.fn.Return<[Array<Step>, Option.Option<State>]> {
      if (hasFailed) yield* Effect.sleep(RETRY_DELAY)
      const step = Result.merge(yield* Effect.result(feed.next(cursor)))
      if (!isError(step)) return [[step], Option.some({ cursor: step.cursor, hasFailed: false })]
      return [
        [step],
        step.is("Internal") ? Option.some({ cursor, hasFailed: true }) : Option.none()
      ]
    })
  )

/**
 * The messages of a stream that begins with the page `first`. It reads only as fast as it is read.
 */
export const frames = (feed: Feed, first: Page, heartbeatMs: number): Stream.Stream<Frame> => {
  const framesOf = (page: Page): Array<Frame> => {
    const { entries, from, truncated } = page
    const events = entries.map(({ occurrence }): Frame => ({ type: "event", ...occurrence }))
    return page === first || truncated
      ? Arr.prepend(events, { type: "active", cursor: from, truncated, heartbeatMs } as const)
      : events
  }
  const heartbeats = Stream.fromEffectRepeat(
    Effect.as(Effect.sleep(heartbeatMs), "heartbeat" as const)
  )
  return Stream.succeed<Step>(first).pipe(
    Stream.concat(Stream.merge(follow(feed, first.cursor), heartbeats, { haltStrategy: "left" })),
    // A heartbeat takes its cursor here, in order, so it is never ahead of an unsent event.
    Stream.mapAccum(
      () => first.cursor,
      (cursor, step): [string, Array<Frame>] => {
        if (step === "heartbeat") return [cursor, [{ type: "heartbeat", cursor }]]
        if (!isError(step)) return [step.cursor, framesOf(step)]
        return [
          cursor,
          [{ type: step.is("Internal") ? "error" : "terminated", error: step.toWire() }]
        ]
      }
    )
  )
}
