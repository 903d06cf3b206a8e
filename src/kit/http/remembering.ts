import { Cache, Clock, Effect, Exit, Predicate, Redacted } from "effect"
import type { Caller } from "../Policy.ts"
import type { TokenVerifier } from "./TokenVerifier.ts"

/** An opaque token that was revoked keeps working for this long at most. */
const TIME_TO_LIVE = "30 seconds"
const CAPACITY = 10_000

export interface Accepted {
  readonly caller: Caller["Service"]
  /** For a JWT: whether the issuer still publishes the key that signed it. */
  readonly isKeyCurrent?: Effect.Effect<boolean>
}

export const hasExpired = (claims: Caller["Service"]["claims"]): Effect.Effect<boolean> => {
  const seconds = claims?.["exp"]
  return Effect.map(
    Clock.currentTimeMillis,
    (now) => Predicate.isNumber(seconds) && seconds * 1000 <= now
  )
}

/** A client sends one token with every request, so the costly check is not repeated each time. */
export const remembering = Effect.fnUntraced(function* (
  check: (token: Redacted.Redacted) => Effect.Effect<Accepted, unknown>
): Effect.fn.Return<TokenVerifier["Service"]["verify"]> {
  // Refusals are not kept, so that made-up tokens cannot take the place of real ones.
  const accepted = yield* Cache.makeWith((text: string) => check(Redacted.make(text)), {
    capacity: CAPACITY,
    timeToLive: (exit) => (Exit.isSuccess(exit) ? TIME_TO_LIVE : 0)
  })
  return Effect.fnUntraced(function* (token) {
    const text = Redacted.value(token)
    const { caller, isKeyCurrent = Effect.succeed(true) } = yield* Cache.get(accepted, text)
    if (!(yield* hasExpired(caller.claims)) && (yield* isKeyCurrent)) return caller
    yield* Cache.invalidate(accepted, text)
    return (yield* Cache.get(accepted, text)).caller
  })
})
