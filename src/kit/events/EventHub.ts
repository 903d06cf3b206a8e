import { Context, Effect, Latch, Layer, MutableRef, Option } from "effect"
import type { Caller } from "../Caller.ts"
import * as EventLog from "./EventLog.ts"
import { EventsError } from "./EventsError.ts"
import type * as Wire from "./Wire.ts"

export interface Topic {
  readonly log: EventLog.EventLog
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

const DEFAULT_RETENTION: EventLog.Retention = { count: 10_000, bytes: 16 * 1024 * 1024 }

const makeTopic = (retention: EventLog.Retention): Topic => {
  let waiting: Latch.Latch | undefined
  return {
    log: EventLog.make(retention),
    nextChange: () => (waiting ??= Latch.makeUnsafe()).await,
    // A latch wakes its fibers in a later task, so the publisher does none of their work.
    notify: Effect.suspend(() => {
      const latch = waiting
      waiting = undefined
      return latch === undefined ? Effect.void : Effect.asVoid(latch.open)
    })
  }
}

const make = (): EventHub["Service"] => {
  const topics = new Map<string, Topic>()
  return {
    topic: ({ name, retention }) => {
      const topic = topics.get(name) ?? makeTopic({ ...DEFAULT_RETENTION, ...retention })
      topics.set(name, topic)
      return topic
    },
    openStreams: new Map(),
    webhooks: MutableRef.make(noWebhooks)
  }
}

/** Where the publishers and the subscribers of one process meet. */
export class EventHub extends Context.Service<
  EventHub,
  {
    readonly topic: (event: {
      readonly name: string
      readonly retention?: Partial<EventLog.Retention> | undefined
    }) => Topic
    /** How many each caller holds. */
    readonly openStreams: Map<string, number>
    /** The webhooks feature replaces it in the process that delivers them. */
    readonly webhooks: MutableRef.MutableRef<Webhooks>
  }
>()("kit/EventHub") {
  /** A hub that is already provided is kept, so a test and the services under test share one. */
  static readonly layer: Layer.Layer<EventHub> = Layer.effect(
    EventHub,
    Effect.map(Effect.serviceOption(EventHub), Option.getOrElse(make))
  )
}
