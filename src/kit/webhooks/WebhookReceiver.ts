import {
  ByteSize,
  Clock,
  Context,
  DateTime,
  Effect,
  Layer,
  Schedule,
  type Schema,
  Stream
} from "effect"
import { SecureRandom } from "effect/crypto"
import { type HttpClient, HttpIncomingMessage, HttpRouter, HttpServerResponse } from "effect/http"
import type { KeyValueStore } from "effect/persistence"
import { createHash } from "node:crypto"
import { EventsError } from "../events/EventsError.ts"
import * as Received from "../events/Received.ts"
import * as Place from "./Place.ts"
import * as remoteEvents from "./remoteEvents.ts"

export interface WatchOptions<Payload> extends remoteEvents.Remote {
  readonly name: string
  readonly arguments?: Readonly<Record<string, unknown>>
  readonly payload: Schema.Codec<Payload, unknown>
  /** Where the cursor is kept, so that a restart goes on from it. Each watch needs its own key. */
  readonly resume?: { readonly store: KeyValueStore.KeyValueStore; readonly key: string }
}

export type WatchError = EventsError | Schema.SchemaError | KeyValueStore.KeyValueStoreError

const MAX_BODY_SIZE = ByteSize.kibibytes(256)
const FIRST_TRIES = 6
const MIN_REFRESH_MILLIS = 500
/** Also for a subscription without expiry, whose cursor would otherwise grow old. */
const MAX_REFRESH_MILLIS = 60 * 60_000

/** Tries again while the failure is one that passes, such as a server that is down. */
const patiently = <A, R>(
  request: Effect.Effect<A, EventsError, R>,
  retriesCallback = () => false
) =>
  request.pipe(
    Effect.tapError(({ message }) => Effect.logWarning(`A webhook request failed: ${message}`)),
    Effect.retry({
      schedule: Schedule.jittered(
        Schedule.min([Schedule.exponential("500 millis"), Schedule.spaced("30 seconds")])
      ),
      while: (error) =>
        error.is("Internal") ||
        error.data?.["limit"] === "verification" ||
        (error.is("CallbackEndpointError") && retriesCallback())
    })
  )

const open = Effect.fnUntraced(function* <Payload>(options: WatchOptions<Payload>) {
  const { baseUrl, places } = yield* WebhookReceiver
  const { resume } = options
  // A watch that resumes keeps its URL, so it replaces the subscription that a crash left behind.
  const id = resume
    ? createHash("sha256").update(resume.key).digest("hex").slice(0, 32)
    : SecureRandom.randomHexUnsafe(16)
  const place = yield* Place.make(resume && (yield* resume.store.get(resume.key)))
  if (places.has(id)) return yield* Effect.die(`Two watches resume from the key "${resume?.key}".`)
  places.set(id, place)
  yield* Effect.addFinalizer(() => Effect.sync(() => places.delete(id)))

  const url = `${baseUrl}/${id}`
  const selection = { name: options.name, arguments: options.arguments ?? {} }
  const unsubscribe = remoteEvents.unsubscribe(options, { ...selection, delivery: { url } })
  // A server ignores the cursor of a subscription that is live, and may be ahead of ours.
  if (resume) yield* patiently(unsubscribe)
  yield* Effect.addFinalizer(() =>
    Effect.ignore(Effect.timeout(Effect.interruptible(unsubscribe), "2 seconds"))
  )

  const subscribe = Effect.suspend(() =>
    remoteEvents.subscribe(options, {
      ...selection,
      delivery: { mode: "webhook", url, secret: place.secret },
      cursor: place.cursor ?? null
    })
  )
  // At first the route may not be listening yet; a wrong URL, though, must end the watch.
  let triesLeft = FIRST_TRIES
  const retriesCallback = () => place.subscribed.isOpen() || --triesLeft > 0
  const keepFresh = Effect.gen(function* () {
    while (true) {
      const granted = yield* patiently(subscribe, retriesCallback)
      const item = {
        type: granted.truncated ? "gap" : "checkpoint",
        cursor: granted.cursor ?? null
      } as const
      while (!Place.offer(place, item) && granted.truncated) yield* Effect.sleep(MIN_REFRESH_MILLIS)
      yield* place.subscribed.open
      const end = granted.refreshBefore ? DateTime.toEpochMillis(granted.refreshBefore) : Infinity
      const half = (end - (yield* Clock.currentTimeMillis)) / 2
      yield* Effect.sleep(Math.min(Math.max(half, MIN_REFRESH_MILLIS), MAX_REFRESH_MILLIS))
    }
  })

  const decode = Received.decoder(options.payload)
  const elementsOf = (item: Place.Item): Stream.Stream<Received.Received<Payload>, WatchError> => {
    if (item.type === "terminated") return Stream.fail(new EventsError(item.error))
    // This runs when the reader asks for more, so the stored cursor covers only finished work.
    const store = resume && item.cursor ? resume.store.set(resume.key, item.cursor) : Effect.void
    const element =
      item.type === "checkpoint"
        ? Stream.empty
        : item.type === "gap"
          ? Stream.succeed(Received.gap)
          : Stream.fromEffect(decode(item))
    return Stream.concat(element, Stream.fromEffectDrain(store))
  }
  return Stream.fromQueue(place.items).pipe(
    Stream.flatMap(elementsOf),
    Stream.interruptWhen(keepFresh)
  )
})

/** The subscriber's side of webhooks, for any server that offers them. */
export class WebhookReceiver extends Context.Service<
  WebhookReceiver,
  { readonly baseUrl: string; readonly places: Map<string, Place.Place> }
>()("kit/WebhookReceiver") {
  /** Serves the route that deliveries are sent to. It needs no token: each delivery is signed. */
  static layer(options: {
    /** Where the other server reaches this process, such as `https://me.example.com`. */
    readonly publicUrl: string
    /** Default `/webhooks`. */
    readonly path?: `/${string}`
  }): Layer.Layer<WebhookReceiver, never, HttpRouter.HttpRouter> {
    const { path = "/webhooks", publicUrl } = options
    const make = Effect.gen(function* () {
      const places = new Map<string, Place.Place>()
      const router = yield* HttpRouter.HttpRouter
      yield* router.add(
        "POST",
        `${path}/:place`,
        Effect.fnUntraced(function* (request) {
          const place = places.get((yield* HttpRouter.params)["place"] ?? "")
          // The server tries again, and a watch that is restarting may be back by then.
          if (place === undefined) return HttpServerResponse.empty({ status: 503 })
          const body = yield* request.arrayBuffer.pipe(
            Effect.provideService(HttpIncomingMessage.MaxBodySize, MAX_BODY_SIZE),
            Effect.orElseSucceed(() => undefined)
          )
          return body === undefined || body.byteLength > Number(MAX_BODY_SIZE)
            ? HttpServerResponse.empty({ status: 413 })
            : yield* place.receive(request.headers, new Uint8Array(body))
        })
      )
      return { baseUrl: publicUrl.replace(/\/+$/, "") + path, places }
    })
    return Layer.effect(WebhookReceiver, make)
  }

  /** Subscribes while the stream is read, refreshes in time, and unsubscribes when it ends. */
  static watch<Payload>(
    options: WatchOptions<Payload>
  ): Stream.Stream<
    Received.Received<Payload>,
    WatchError,
    WebhookReceiver | HttpClient.HttpClient
  > {
    return Stream.unwrap(open(options))
  }
}
