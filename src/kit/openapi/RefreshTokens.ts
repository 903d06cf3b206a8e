/**
 * Keeps the refresh token that has replaced the one in the settings. It is named and encrypted by
 * that first one, so the stored text is of no use alone, and a new setting starts afresh.
 */
import { Context, Data, Effect, type Exit } from "effect"
import { decrypt, digestOf, encrypt } from "../internal/rounds.ts"

export class StoreError extends Data.TaggedError("StoreError")<{ readonly message: string }> {}

export interface Store {
  readonly read: (id: string) => Effect.Effect<string | undefined, StoreError>
  readonly write: (id: string, text: string) => Effect.Effect<void, StoreError>
  /** Runs `work` while no other process does for this id. */
  readonly exclusively: <R>(
    id: string,
    work: Effect.Effect<void, StoreError, R>
  ) => Effect.Effect<void, StoreError, R>
}

export const unavailable = (message: string): Store => {
  const fail = () => Effect.fail(new StoreError({ message }))
  return { read: fail, write: fail, exclusively: fail }
}

/** The store on this machine. */
export class Local extends Context.Service<Local, Store>()("kit/openapi/RefreshTokens/Local") {}

/** Makes the store that replicas share. The database feature provides it. */
export const Shared = Context.Reference<(local: Store) => Store>(
  "kit/openapi/RefreshTokens/Shared",
  { defaultValue: () => (local) => local }
)

/** Spends a refresh token, and gives the one to use next. */
export type Spend<E, R> = (token: string) => Effect.Effect<string, E, R>

const PURPOSE = "refresh token"

/**
 * Makes a function that runs `spend` with the newest token that any process has. Processes take
 * turns, since a provider may revoke the whole grant when it sees a spent token again.
 */
export const keep = (variable: string, first: string) => {
  let newest = first
  /** What was last read and written. If the store holds one of these, `newest` is at least as new. */
  let known: ReadonlyArray<string | undefined> = []

  return Effect.fnUntraced(function* <E, R>(spend: Spend<E, R>) {
    const store = (yield* Shared)(yield* Local)
    const id = yield* digestOf([PURPOSE, first])
    let outcome: Exit.Exit<string, E> | undefined
    const spendNewest = Effect.gen(function* () {
      outcome = yield* Effect.exit(spend(newest))
      if (outcome._tag === "Success") newest = outcome.value
    })
    const inTurn = Effect.gen(function* () {
      const stored = yield* store.read(id)
      if (stored !== undefined && !known.includes(stored)) {
        newest = yield* Effect.tryPromise({
          try: () => decrypt<string>(first, PURPOSE, stored),
          catch: () => new StoreError({ message: `The stored token ${id} is damaged.` })
        })
      }
      yield* spendNewest
      if (newest === first) return
      const text = yield* Effect.promise(() => encrypt(first, PURPOSE, newest))
      known = [stored, text]
      yield* store.write(id, text)
    })
    // Most providers never replace a token, and they must work without a store too.
    const withoutStore = Effect.fnUntraced(function* ({ message }: StoreError) {
      if (outcome === undefined) yield* spendNewest
      if (newest === first) return
      yield* Effect.logError(
        `${variable} was replaced, and the new one cannot be stored, so a restart loses it. ${message}`
      )
    })
    yield* Effect.catch(store.exclusively(id, inTurn), withoutStore)
    yield* outcome!
  })
}
