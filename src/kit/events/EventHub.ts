import { Context, Effect, Latch, Layer, MutableRef, Option } from "effect"
import type { Caller } from "../Policy.ts"
import type { EventLog, Logged } from "./EventLog.ts"
import { EventsError } from "./EventsError.ts"
import { EventStore } from "./EventStore.ts"
import type * as Wire from "./Wire.ts"

export interface Topic {
  readonly log: EventLog
  /** A wait that ends at the next `notify`. Take it before a read, and none is missed. */
  readonly nextChange: () => Effect.Effect<void>
  readonly notify: Effect.Effect<void>
}

export interface WebhookMethods {
  readonly subscribe: (
    params: Wire.SubscribeParams
  ) => Effect.Effect<Wire.SubscribeResult, EventsError, Caller>
  readonly unsubscribe: (params: Wire.UnsubscribeParams) => Effect.Effect<void, EventsError, Caller>
}

export interface Webhooks extends WebhookMethods {
  readonly areOffered: boolean
}

export const refuseWebhooks = (error: () => EventsError): Webhooks => ({
  areOffered: false,
  subscribe: error,
  unsubscribe: error
})

const noWebhooks = refuseWebhooks(() =>
  EventsError.of("Unsupported", "Webhooks are not offered here.", {
    feature: "deliveryMode",
    value: "webhook"
  })
)

const makeTopic = (store: EventStore["Service"], event: Logged): Topic => {
  let waiting: Latch.Latch | undefined
  // A latch wakes its fibers in a later task, so the publisher does none of their work.
  const notify = Effect.suspend(() => {
    const latch = waiting
    waiting = undefined
    return latch === undefined ? Effect.void : Effect.asVoid(latch.open)
  })
  return {
    log: store.open(event, notify),
    nextChange: () => (waiting ??= Latch.makeUnsafe()).await,
    notify
  }
}

const make = (store: EventStore["Service"]): EventHub["Service"] => {
  const topics = new Map<string, Topic>()
  return {
    topic: (event) => {
      const topic = topics.get(event.name) ?? makeTopic(store, event)
      topics.set(event.name, topic)
      return topic
    },
    reach: store.reach,
    openStreams: new Map(),
    webhooks: MutableRef.make(noWebhooks)
  }
}

/** Where the publishers and the subscribers of one process meet. */
export class EventHub extends Context.Service<
  EventHub,
  {
    readonly topic: (event: Logged) => Topic
    readonly reach: EventStore["Service"]["reach"]
    /** How many each caller holds. */
    readonly openStreams: Map<string, number>
    /** The webhooks feature replaces it in the process that delivers them. */
    readonly webhooks: MutableRef.MutableRef<Webhooks>
  }
>()("kit/EventHub") {
  /**
   * Keeps occurrences in the `EventStore` that is provided, or else in memory. A hub that is already
   * provided is kept, so a test and the services under test share one.
   */
  static readonly layer: Layer.Layer<EventHub> = Layer.effect(
    EventHub,
    Effect.zipWith(Effect.serviceOption(EventHub), Effect.serviceOption(EventStore), (hub, store) =>
      Option.getOrElse(hub, () => make(Option.getOrElse(store, () => EventStore.memory)))
    )
  )
}
