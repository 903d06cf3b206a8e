import { Effect, type Schema, Stream } from "effect"
import type { KeyValueStore } from "effect/persistence"
import { argumentsJson } from "../../internal/encoding.ts"
import type { Watchable } from "../../internal/seams.ts"
import { EventsError } from "../EventsError.ts"
import * as Received from "../Received.ts"
import type { Connection } from "./Connection.ts"
import * as modes from "./modes.ts"

type Codec = Schema.Codec<unknown, unknown>

/** What a watch needs to know of its event. */
export interface Contract<Parameters extends Codec = Codec, Payload extends Codec = Codec> {
  readonly name: string
  readonly parameters: Parameters
  readonly payload: Payload
}

/** How a typed client's `watch` receives occurrences, and where it starts. */
export interface WatchOptions<R = never> {
  /** Default `"stream"`, which polls over stdio. For webhooks, give `WebhookReceiver.delivery`. */
  readonly mode?: "stream" | "poll" | modes.Mode<R> | undefined
  /** The `cursor` of an earlier element, to go on after it. Default: now. */
  readonly cursor?: string | undefined
  /**
   * Where the cursor is kept, so that a restart goes on from it. Each watch needs its own key. A
   * stored cursor wins over `cursor`.
   */
  readonly resume?:
    | { readonly store: KeyValueStore.KeyValueStore; readonly key: string }
    | undefined
}

/** A `SchemaError` means that a payload no longer fits the client's copy of the event. */
export type WatchError = EventsError | Schema.SchemaError | KeyValueStore.KeyValueStoreError

/** An occurrence or a gap. A watch that is given its `cursor` misses nothing that follows it. */
export type Watched<Payload> = Received.Received<Payload> & { readonly cursor: string | undefined }

declare module "../../internal/seams.ts" {
  interface EventClient {
    /**
     * The occurrences and gaps of an event, for as long as the stream is read. It reconnects and
     * goes on from where it was, and fails only when the server refuses it.
     *
     * @example
     * yield* Stream.runForEach(client.watch(orderPlaced, { shop: "north" }), Effect.log)
     */
    readonly watch: <Parameters extends Codec, Payload extends Codec, R = never>(
      event: Contract<Parameters, Payload> & Watchable,
      ...rest: {} extends Parameters["Encoded"]
        ? [args?: Parameters["Encoded"], options?: WatchOptions<R>]
        : [args: Parameters["Encoded"], options?: WatchOptions<R>]
    ) => Stream.Stream<Watched<Payload["Type"]>, WatchError, R>
  }
}

const MAX_REMEMBERED = 10_000

/** Tells whether an id is new. A source that has started again after a gap may use its old ones. */
const makeMemory = (): ((item: modes.Item) => boolean) => {
  const seen = new Set<string>()
  return (item) => {
    if (item.type === "gap") seen.clear()
    if (item.type !== undefined) return true
    if (seen.has(item.eventId)) return false
    seen.add(item.eventId)
    if (seen.size > MAX_REMEMBERED) seen.delete(seen.values().next().value!)
    return true
  }
}

const open = Effect.fnUntraced(function* <Payload extends Codec, R>(
  connection: Connection,
  { name, parameters, payload }: Contract<Codec, Payload>,
  args: unknown = {},
  { mode = "stream", resume, ...options }: WatchOptions<R> = {}
) {
  const json = yield* Effect.mapError(argumentsJson(parameters, args), (message) =>
    EventsError.of("InvalidParams", message)
  )
  const decode = Received.decoder<Payload["Type"]>(payload)
  const isNew = makeMemory()
  let stored = resume && (yield* resume.store.get(resume.key))
  let cursor = stored ?? options.cursor

  const store = Effect.suspend(() =>
    resume && cursor !== undefined && cursor !== stored
      ? resume.store.set(resume.key, (stored = cursor))
      : Effect.void
  )
  const elementsOf = (item: modes.Item): Stream.Stream<Watched<Payload["Type"]>, WatchError> => {
    cursor = item.cursor ?? cursor
    // This runs when the reader asks for more, so the stored cursor covers only finished work.
    const thenStore = Stream.fromEffectDrain(store)
    if (!isNew(item) || item.type === "checkpoint") return thenStore
    const received = item.type === undefined ? decode(item) : Effect.succeed(Received.gap)
    return Stream.concat(
      Stream.fromEffect(Effect.map(received, (it) => ({ ...it, cursor }))),
      thenStore
    )
  }
  const receive: modes.Mode<R> = typeof mode === "string" ? modes[mode] : mode
  const selection = { name, arguments: json }
  return Stream.flatMap(receive({ connection, selection, cursor, key: resume?.key }), elementsOf)
})

export const watch = <Payload extends Codec, R = never>(
  connection: Connection,
  event: Contract<Codec, Payload>,
  args?: unknown,
  options?: WatchOptions<R>
): Stream.Stream<Watched<Payload["Type"]>, WatchError, R> =>
  Stream.unwrap(open(connection, event, args, options))
