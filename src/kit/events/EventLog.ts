import { Effect } from "effect"
import { SecureRandom } from "effect/crypto"
import type { Batch, Entry, Reader } from "./Reader.ts"

/** The oldest occurrences are dropped once either limit is passed. */
export interface Retention {
  readonly count: number
  /** Of the payloads as JSON. */
  readonly bytes: number
}

/** Subscribers read the log at their own pace, so a slow one holds little more than a position. */
export interface EventLog extends Reader<never> {
  readonly append: (bytes: number, entryAt: (cursor: string) => Entry) => void
}

/** A stalled subscriber keeps its batch alive after the log has dropped it, so a batch is small. */
const BATCH_BYTES = 256 * 1024

export const make = (retention: Retention): EventLog => {
  // A cursor from before a restart, or from another event, has another prefix.
  const prefix = `${SecureRandom.randomHexUnsafe(8)}-`
  const kept = new Map<number, { readonly entry: Entry; readonly bytes: number }>()
  let dropped = 0
  let appended = 0
  let keptBytes = 0

  const read = (after: string, limit: number): Batch => {
    const asked = Number(after.slice(prefix.length))
    const isKnown =
      after === prefix + asked && Number.isInteger(asked) && asked >= dropped && asked <= appended
    const start = isKnown ? asked : dropped
    const entries: Array<Entry> = []
    let end = start
    let batchBytes = 0
    while (end < appended && entries.length < limit && batchBytes < BATCH_BYTES) {
      const { bytes, entry } = kept.get(++end)!
      entries.push(entry)
      batchBytes += bytes
    }
    return {
      resumedAt: isKnown ? undefined : prefix + start,
      entries,
      cursor: prefix + end,
      hasMore: end < appended
    }
  }

  return {
    latest: Effect.sync(() => prefix + appended),
    read: (after, limit) => Effect.sync(() => read(after, limit)),
    append: (bytes, entryAt) => {
      appended++
      kept.set(appended, { entry: entryAt(prefix + appended), bytes })
      keptBytes += bytes
      while (kept.size > 1 && (kept.size > retention.count || keptBytes > retention.bytes)) {
        dropped++
        keptBytes -= kept.get(dropped)!.bytes
        kept.delete(dropped)
      }
    }
  }
}
