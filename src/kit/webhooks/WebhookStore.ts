import { Context, type Effect, type Scope } from "effect"
import type { DeliveryStatus } from "../events/Wire.ts"
import type { Live } from "./Delivery.ts"
import type { Send } from "./Sender.ts"
import type { Subscription } from "./Subscription.ts"

export type StoreError = {
  readonly _tag: "KeyValueStoreError" | "SqlError"
  readonly message: string
}

type Stored<A = void> = Effect.Effect<A, StoreError>

/** Keeps subscriptions, and sees to it that each is delivered. */
export interface Store {
  readonly get: (
    id: string
  ) => Stored<{ readonly subscription: Subscription; readonly status: DeliveryStatus } | undefined>
  /** The URL of each subscription of this caller. */
  readonly urlsOf: (owner: string) => Stored<ReadonlyArray<string>>
  /** Runs a change to a caller's subscriptions alone, and whole. `put` and `remove` belong inside. */
  readonly exclusively: <A, E>(
    owner: string,
    change: Effect.Effect<A, E>
  ) => Effect.Effect<A, E | StoreError>
  /** Starts a subscription or, if it exists, refreshes it where it has reached. */
  readonly put: (subscription: Subscription, feed: Live["feed"]) => Stored
  /** If that fails, the subscription stays, and is still delivered. */
  readonly remove: (id: string) => Stored
}

/** What a store needs to deliver a subscription that it has read back. */
export interface Deliverer {
  readonly send: Send
  /** One that the first release stored is bound to the settings of this start. */
  readonly bind: (stored: Subscription) => Subscription
  /** `isNewer` says that it was stored since this process started, perhaps by newer code. */
  readonly feedOf: (stored: Subscription, isNewer?: boolean) => Live["feed"]
}

/** A store that replicas share. Without one among its services, a server keeps files of its own. */
export class WebhookStore extends Context.Service<
  WebhookStore,
  {
    /** It takes over the subscriptions in `folder`, and delivers until the scope closes. */
    readonly open: (
      deliverer: Deliverer,
      folder: string
    ) => Effect.Effect<Store, { readonly message: string }, Scope.Scope>
  }
>()("kit/WebhookStore") {}
