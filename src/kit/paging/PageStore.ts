import {
  Array as Arr,
  Clock,
  Context,
  Data,
  Duration,
  Effect,
  Layer,
  Number as Num,
  Option
} from "effect"
import { Serverless } from "../internal/seams.ts"

/** Names a result. An id with another owner names another result. */
export interface Key {
  /** The id of the caller who got the first page. */
  readonly owner: string
  readonly id: string
}

export interface Limits {
  /** How long a result is kept. Default 30 minutes. */
  readonly timeToLive?: Duration.Input | undefined
  /** The characters that all kept results may have together. Default 64 million. */
  readonly capacity?: number | undefined
}

/** The store could not do its work. The message is for the log. */
export class PageStoreError extends Data.TaggedError("PageStoreError")<{
  readonly message: string
  readonly cause?: unknown
}> {}

interface Entry extends Key {
  readonly pages: ReadonlyArray<string>
  readonly size: number
  readonly expiresAt: number
}

export const DEFAULT_LIMITS = { capacity: 64_000_000, timeToLive: "30 minutes" } as const

/** How many characters the pages have, unless they would not fit even an empty store. */
export const sizeWithin = (
  capacity: number,
  pages: ReadonlyArray<string>
): Effect.Effect<number, PageStoreError> => {
  const size = Num.sumAll(pages.map(({ length }) => length))
  const message = `It has ${size} characters, and the store holds ${capacity}.`
  return size > capacity ? Effect.fail(new PageStoreError({ message })) : Effect.succeed(size)
}

const makeMemory = (limits: Limits = {}): PageStore["Service"] => {
  const { capacity = DEFAULT_LIMITS.capacity, timeToLive = DEFAULT_LIMITS.timeToLive } = limits
  /** The oldest comes first. */
  const entries = new Map<string, Entry>()
  const sizes = new Map<string, number>()
  let total = 0

  const count = (owner: string, change: number): void => {
    const size = (sizes.get(owner) ?? 0) + change
    total += change
    if (size === 0) sizes.delete(owner)
    else sizes.set(owner, size)
  }
  const remove = ({ id, owner, size }: Entry): void => {
    entries.delete(id)
    count(owner, -size)
  }
  const removeExpired = (now: number): void => {
    for (const entry of entries.values()) {
      if (entry.expiresAt > now) return
      remove(entry)
    }
  }
  /** The caller who holds the most gives way, so that one caller cannot push out the others. */
  const evictOne = (spared: Entry): void => {
    const held = ({ owner }: Entry) => sizes.get(owner) ?? 0
    const others = Arr.filter(entries.values(), (entry) => entry !== spared)
    remove(others.reduce((oldest, entry) => (held(entry) > held(oldest) ? entry : oldest)))
  }

  return {
    put: Effect.fnUntraced(function* (key, pages) {
      const size = yield* sizeWithin(capacity, pages)
      const now = yield* Clock.currentTimeMillis
      removeExpired(now)
      const entry = { ...key, pages, size, expiresAt: now + Duration.toMillis(timeToLive) }
      entries.set(key.id, entry)
      count(key.owner, size)
      // oxlint-disable-next-line no-unmodified-loop-condition
      while (total > capacity) evictOne(entry)
    }),
    get: ({ id, owner }, index) =>
      Effect.map(Clock.currentTimeMillis, (now) => {
        removeExpired(now)
        const entry = entries.get(id)
        return entry?.owner === owner ? Arr.get(entry.pages, index) : Option.none()
      })
  }
}

/** A Worker has 128 MB in all. */
const SERVERLESS_CAPACITY = 16_000_000

/** On Workers, the next page may be asked of another set of services, so the sets share a store. */
const memory = (limits: Limits = {}): Effect.Effect<PageStore["Service"]> => {
  let shared: PageStore["Service"] | undefined
  return Serverless.useSync((isServerless) =>
    isServerless
      ? (shared ??= makeMemory({ capacity: SERVERLESS_CAPACITY, ...limits }))
      : makeMemory(limits)
  )
}

/** Keeps the pages of long results for a while, so that `read_more` need not run a call again. */
export class PageStore extends Context.Service<
  PageStore,
  {
    /** Keeps all of the pages, or fails. Each id is new. To the store, a page is opaque text. */
    readonly put: (key: Key, pages: ReadonlyArray<string>) => Effect.Effect<void, PageStoreError>
    /** Counts from 0. It gives nothing once the result has expired or was evicted. */
    readonly get: (key: Key, index: number) => Effect.Effect<Option.Option<string>, PageStoreError>
  }
>()("kit/PageStore") {
  /** In this process's memory, with the default limits. */
  static readonly layer: Layer.Layer<PageStore> = Layer.effect(PageStore, memory())

  /**
   * The service with limits of your own, for src/services/index.ts to export.
   *
   * @example
   * export const Pages = PageStore.inMemory({ timeToLive: "2 hours" })
   */
  static inMemory(limits: Limits): Pick<typeof PageStore, "key" | "layer"> {
    return { key: PageStore.key, layer: Layer.effect(PageStore, memory(limits)) }
  }
}
