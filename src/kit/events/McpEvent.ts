import {
  Clock,
  Data,
  DateTime,
  type Duration,
  Effect,
  Schema,
  type Scope,
  type Stream
} from "effect"
import { Tool } from "effect/ai"
import { SecureRandom } from "effect/crypto"
import { encodeJson } from "../internal/encoding.ts"
import type { Watchable } from "../internal/seams.ts"
import type { BeforeHook, Caller, Rules } from "../Policy.ts"
import { EventHub } from "./EventHub.ts"
import type { Retention } from "./EventLog.ts"
import type { BadRow, Entry, Reader } from "./Reader.ts"
import { recipientOf } from "./recipient.ts"
import { watchOver } from "./watch/watchOver.ts"
import type { Occurrence } from "./Wire.ts"

type Codec = Schema.Codec<unknown, unknown>

/** An effect, or a function from the parameters to one. See `Options.subscription`. */
type Hook<Parameters, Opened, R> =
  | Effect.Effect<Opened, unknown, R>
  | ((parameters: Parameters) => Effect.Effect<Opened, unknown, R>)

type HookServices<Opened, R> = Exclude<
  R | (Opened extends Stream.Stream<unknown, unknown, infer RStream> ? RStream : never),
  Scope.Scope
>

/** What every event declares, whether it is published or reads a source. */
export interface Options<
  Parameters extends Codec,
  Payload extends Codec,
  R,
  RVisible = never,
  Opened = unknown,
  RHook = unknown
> extends Rules<Parameters["Type"], RVisible, R> {
  readonly description: string
  /** What a subscriber chooses: a `Schema.Struct`. Leave it out for none. */
  readonly parameters?: Parameters
  /** What a subscriber receives: a `Schema.Struct`. Leave it out for none. */
  readonly payload?: Payload
  /**
   * Give `false`, or fail with `Policy.forbid`, to refuse a subscriber. It runs again with each
   * read and at least once a minute, so losing access ends a subscription.
   */
  readonly authorize?: Rules<Parameters["Type"], never, R>["authorize"]
  /**
   * Whether one subscriber receives one occurrence. Without it, none is left out. It sees a
   * copy of the payload as it was published, which has the fields of the schema and no others.
   */
  readonly filter?: (
    payload: Payload["Type"],
    parameters: Parameters["Type"],
    caller: Caller["Service"]
  ) => boolean
  /**
   * Opens an upstream connection when the first subscriber comes. Its scope closes when the last one
   * has gone, which for polls is a minute after the last. An effect runs once for the event, and a
   * function once for each set of arguments. Neither has a `Caller`.
   *
   * If it gives a `Stream`, that is run too. When the stream fails or ends, the hook runs again.
   *
   * @example
   * subscription: Effect.map(Exchange, ({ prices }) => Stream.tap(prices, publishPrice))
   */
  readonly subscription?: Hook<Parameters["Type"], Opened, RHook>
}

/** `R` is the services that its functions use. */
export interface McpEvent<
  Parameters extends Codec = Codec,
  Payload extends Codec = Codec,
  R = unknown
>
  extends Rules<never, unknown, R>, Watchable {
  readonly name: string
  readonly description: string
  readonly parameters: Parameters
  readonly payload: Payload
  readonly retention?: Partial<Retention>
  readonly filter?: (payload: never, parameters: never, caller: Caller["Service"]) => boolean
  readonly interval?: Duration.Input
  readonly subscription?: Hook<never, unknown, unknown>
  /** Absent for an event that is published. */
  readonly source?: (parameters: never) => Reader
}

/** What `import * as events from "./events/index.ts"` gives. */
export type Index = Readonly<Record<string, McpEvent>>

/** The services that the events of an index use. */
export type Requirements<Events extends Index> =
  | EventHub
  | {
      [Key in keyof Events]: Events[Key] extends McpEvent<Codec, Codec, infer R> ? R : never
    }[keyof Events]

/** What you can say about an occurrence besides its payload. */
export interface Details {
  /** Subscribers drop repeats by it. Give the upstream's own id, if there is one. */
  readonly id?: string | undefined
  /** When it happened. Default: now. */
  readonly timestamp?: DateTime.DateTime | undefined
  /** The only caller who may receive it: their id, or what `Caller.ownerOf` gave for them. */
  readonly to?: string | undefined
}

/** Receivers of webhooks refuse a body over 256 KiB, and the payload is not all of it. */
const MAX_PAYLOAD_BYTES = 250 * 1024

const copyThrough = (schema: Codec) => {
  const [encode, decode] = [
    encodeJson(schema),
    Schema.decodeUnknownEffect(Schema.toCodecJson(schema))
  ]
  return (value: unknown) =>
    Effect.flatMap(encode(value), (json) =>
      Effect.map(decode(structuredClone(json)), (payload) => ({ json, payload }))
    )
}

/**
 * Copies a payload with its classes intact. The schema's own encoding may leave out a field that
 * the filter needs, so it is used only for a type that has no other JSON form.
 */
const copier = (schema: Codec) => {
  const [byType, byEncoding] = [copyThrough(Schema.toType(schema)), copyThrough(schema)]
  return (payload: unknown) =>
    Effect.catch(byType(payload), () =>
      Effect.map(byEncoding(payload), (copy) => ({ ...copy, json: undefined }))
    )
}

const define = <Parameters extends Codec, Payload extends Codec, R>(
  name: string,
  options: Options<Parameters, Payload, R, unknown>
) => {
  const { parameters = Tool.EmptyParams, payload = Tool.EmptyParams } = options
  const encode = encodeJson(payload as Codec)
  const copy = options.filter && copier(payload)
  /** An entry shares nothing with the publisher, who may go on to change the object. */
  const prepare = Effect.fnUntraced(function* (given: unknown, { ...details }: Details) {
    const copied = copy && (yield* copy(given))
    const payload = copied?.payload
    const json = JSON.stringify(yield* encode(copy ? payload : given))
    const data: Occurrence["data"] = JSON.parse(json)
    const millis = details.timestamp
      ? DateTime.toEpochMillis(details.timestamp)
      : yield* Clock.currentTimeMillis
    const eventId = details.id ?? SecureRandom.uuidV4Unsafe()
    const timestamp = new Date(millis).toISOString()
    const entryAt = (cursor: string): Entry => ({
      occurrence: { eventId, name, timestamp, data, cursor },
      payload,
      millis,
      to: details.to
    })
    return { json, entryAt, typed: copied?.json }
  })
  const event = { ...options, name, parameters, payload, "~watch": watchOver } as McpEvent<
    Parameters,
    Payload,
    R
  >
  return { event, prepare }
}

/** An event that tools and services publish. Its recent occurrences are kept in the `EventStore`. */
export const make = <
  Parameters extends Codec = Tool.EmptyParams,
  Payload extends Codec = Tool.EmptyParams,
  R = never,
  RVisible = never,
  Opened = never,
  RHook = never
>(
  name: string,
  options: Options<Parameters, Payload, R, RVisible, Opened, RHook> & {
    /**
     * How much is kept for subscribers who resume. Default: 10,000 occurrences and 16 MiB in memory,
     * and 100,000 and 256 MiB in a database.
     */
    readonly retention?: Partial<Retention>
    /**
     * In a server with an owned table, what a call publishes without `to` reaches only that call's
     * caller. Set this for an event that every subscriber may receive.
     */
    readonly broadcast?: boolean
  }
): McpEvent<Parameters, Payload, R | BeforeHook<RVisible | HookServices<Opened, RHook>>> & {
  /**
   * Never waits for a subscriber. With the database feature, it commits or rolls back with the
   * transaction around it. A payload over 250 KiB, or against its schema, is a defect, and so is a
   * failure to store it.
   */
  readonly publish: (
    payload: Payload["Type"],
    details?: Details
  ) => Effect.Effect<void, never, EventHub>
} => {
  const { event, prepare } = define(name, options)
  return {
    ...event,
    publish: Effect.fnUntraced(function* (payload, details = {}) {
      const to = yield* recipientOf(details.to, options.broadcast === true)
      const { entryAt, json, typed } = yield* Effect.orDie(prepare(payload, { ...details, to }))
      const bytes = Buffer.byteLength(json)
      if (bytes > MAX_PAYLOAD_BYTES) {
        const message = `The payload of ${name} has ${bytes} bytes; the limit is ${MAX_PAYLOAD_BYTES}.`
        return yield* Effect.die(new RangeError(message))
      }
      yield* (yield* EventHub).topic(event).log.append({ entryAt, bytes, typed })
    })
  }
}

/**
 * A source's `read` fails with it for a cursor that it cannot continue from. Subscribers get a gap.
 */
export class CursorExpired extends Data.TaggedError("CursorExpired")<{
  /** The oldest cursor that still works. Default: `latest`. */
  readonly resumeAt?: string | undefined
}> {}

/** What the `read` of a source returns. */
export interface SourcePage<Payload> {
  /**
   * Oldest first. Each `cursor` is the position just after its entry. Clients drop an entry whose
   * `id` they have seen, so never use one again. An entry that breaks the schema becomes a gap.
   */
  readonly entries: ReadonlyArray<
    Details & { readonly id: string; readonly cursor: string; readonly payload: Payload }
  >
  /** How far the source was read, if that is beyond the last entry. */
  readonly cursor?: string | undefined
  /** Default: whether there are `limit` entries. */
  readonly hasMore?: boolean | undefined
}

/**
 * An event that reads a source of its own, such as a table, so it works across
 * restarts and replicas.
 */
export const fromSource = <
  Parameters extends Codec = Tool.EmptyParams,
  Payload extends Codec = Tool.EmptyParams,
  RAuthorize = never,
  RLatest = never,
  RRead = never,
  RVisible = never,
  Opened = never,
  RHook = never
>(
  name: string,
  options: Options<Parameters, Payload, RAuthorize, RVisible, Opened, RHook> & {
    /** The cursor of this moment: a new subscriber receives what follows it. */
    readonly latest: (parameters: Parameters["Type"]) => Effect.Effect<string, unknown, RLatest>
    /** What follows `after`, which is a subscriber's input and may be any text. */
    readonly read: (
      request: { readonly after: string; readonly limit: number },
      parameters: Parameters["Type"]
    ) => Effect.Effect<SourcePage<Payload["Type"]>, unknown, RRead>
    /** How often each subscription reads. Default 5 seconds. */
    readonly interval?: Duration.Input
  }
): McpEvent<
  Parameters,
  Payload,
  RAuthorize | RLatest | RRead | BeforeHook<RVisible | HookServices<Opened, RHook>>
> & {
  /** Makes the subscriptions in this process read now. */
  readonly notify: Effect.Effect<void, never, EventHub>
} => {
  const { event, prepare } = define(name, options)
  const source = (parameters: Parameters["Type"]): Reader => {
    const latest = Effect.suspend(() => options.latest(parameters))
    const read = Effect.fnUntraced(function* (after: string, limit: number, resumedAt?: string) {
      const page = yield* options.read({ after, limit }, parameters)
      const entries = yield* Effect.forEach(page.entries, (entry) =>
        Effect.matchCause(prepare(entry.payload, entry), {
          onSuccess: ({ entryAt }) => entryAt(entry.cursor),
          onFailure: (cause): BadRow => ({ cause, cursor: entry.cursor, to: entry.to })
        })
      )
      const cursor = page.cursor ?? page.entries.at(-1)?.cursor ?? after
      const hasMore = cursor !== after && (page.hasMore ?? entries.length >= limit)
      return { resumedAt, entries, cursor, hasMore }
    })
    const resume = ({ resumeAt }: CursorExpired, limit: number) =>
      Effect.flatMap(resumeAt === undefined ? latest : Effect.succeed(resumeAt), (cursor) =>
        read(cursor, limit, cursor)
      )
    return {
      latest,
      read: (after, limit) =>
        Effect.catch(read(after, limit), (error) =>
          error instanceof CursorExpired ? resume(error, limit) : Effect.fail(error)
        )
    }
  }
  return { ...event, source, notify: EventHub.use((hub) => hub.topic(event).notify) }
}
