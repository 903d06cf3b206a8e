import { Clock, Effect, type Scope } from "effect"
import { KeyValueStore } from "effect/persistence"
import { Caller } from "../Policy.ts"
import * as Registry from "./Registry.ts"
import { loadAll, type Subscription } from "./Subscription.ts"
import type { Deliverer, Store } from "./WebhookStore.ts"

/** Delivers every subscription in this process, and mirrors them in a `KeyValueStore`. */
export const open = Effect.fnUntraced(function* (
  { bind, feedOf, send }: Deliverer,
  /** Whether an event's cursors outlive the process. If not, storing them gains nothing. */
  isDurable: (name: string) => boolean
): Effect.fn.Return<
  Store,
  KeyValueStore.KeyValueStoreError,
  KeyValueStore.KeyValueStore | Scope.Scope
> {
  const store = yield* KeyValueStore.KeyValueStore
  const write = (subscription: Subscription) =>
    store.set(subscription.id, JSON.stringify(subscription))
  const registry = yield* Registry.make(send, {
    checkpoint: ({ subscription }) =>
      isDurable(subscription.name) ? write(subscription) : Effect.void,
    forget: ({ subscription }) => store.remove(subscription.id)
  })

  const startedAt = yield* Clock.currentTimeMillis
  for (const stored of yield* loadAll(store)) {
    if (stored.expiresAt <= startedAt) {
      yield* store.remove(stored.id)
      continue
    }
    const bound = bind(stored)
    if (bound !== stored) yield* Effect.catch(write(bound), Registry.logFailure)
    registry.start(bound, feedOf(bound))
  }

  return {
    get: (id) => Effect.sync(() => registry.lives.get(id)),
    urlsOf: (owner) =>
      Effect.sync(() =>
        [...registry.lives.values()].flatMap(({ subscription: { caller, url } }) =>
          Caller.ownerOf(caller) === owner ? [url] : []
        )
      ),
    exclusively: (_, change) => registry.exclusively(change),
    put: Effect.fnUntraced(function* (subscription, feed) {
      const live = registry.lives.get(subscription.id)
      yield* write({ ...subscription, cursor: (live?.subscription ?? subscription).cursor })
      if (live) registry.refresh(live, subscription, feed)
      else registry.start(subscription, feed)
    }),
    remove: (id) => Effect.andThen(store.remove(id), registry.stop(id))
  }
})
