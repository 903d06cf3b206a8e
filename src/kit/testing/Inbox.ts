import { Duration, Effect } from "effect"
import { McpTestError } from "./McpTestError.ts"

/** What has arrived so far, with waits that always end. */
export interface Inbox<A> {
  readonly items: ReadonlyArray<A>
  readonly add: (item: A) => void
  /** Fails every wait, now and later, that the items so far do not meet. The first error stays. */
  readonly fail: (error: McpTestError) => void
  /** The first item from index `from` on that matches. `what` names it if the wait times out. */
  readonly wait: (
    what: string,
    matches: (item: A) => boolean,
    from?: number
  ) => Effect.Effect<A, McpTestError>
}

/**
 * Fails when `timeout` has passed.
 * It uses a real timer, because a test clock never moves by itself.
 */
export const deadline = (
  what: string,
  timeout: Duration.Input
): Effect.Effect<never, McpTestError> =>
  Effect.callback((resume) => {
    const millis = Duration.toMillis(timeout)
    const message = `Waited ${millis} ms for ${what}`
    const fail = () => resume(Effect.fail(new McpTestError({ reason: "TimedOut", message })))
    const timer = setTimeout(fail, millis)
    return Effect.sync(() => clearTimeout(timer))
  })

export const make = <A>(timeout: Duration.Input): Inbox<A> => {
  const items: Array<A> = []
  const waiters = new Set<() => void>()
  let failure: McpTestError | undefined
  return {
    items,
    add: (item) => {
      items.push(item)
      for (const check of waiters) check()
    },
    fail: (error) => {
      failure ??= error
      for (const check of waiters) check()
    },
    wait: (what, matches, from = 0) =>
      Effect.callback<A, McpTestError>((resume) => {
        let next = from
        const check = (): void => {
          while (next < items.length && !matches(items[next] as A)) next++
          if (next >= items.length && failure === undefined) return
          waiters.delete(check)
          resume(next < items.length ? Effect.succeed(items[next] as A) : Effect.fail(failure!))
        }
        waiters.add(check)
        check()
        return Effect.sync(() => waiters.delete(check))
      }).pipe(Effect.raceFirst(deadline(what, timeout)))
  }
}
