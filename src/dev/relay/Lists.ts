import { Record } from "effect"
import { isDeepStrictEqual } from "node:util"
import { list } from "../../kit/internal/json.ts"
import { type ListName, lists } from "../../kit/testing/McpConnection.ts"
import type { Ask, Fields } from "./messages.ts"

/**
 * The lists whose changes a server announces, by method. `kind` is the word for one in
 * `list_changed` and in the capabilities.
 */
export const LISTS: Readonly<Record<string, { readonly key: ListName; readonly kind: string }>> =
  Record.fromIterableWith(
    ["tools", "prompts", "resources", "resourceTemplates"] as const,
    (key) => [lists[key].method, { key, kind: lists[key].capability }]
  )

const MAX_PAGES = 1000

/** Reads every page of a list. Gives `undefined` if the server ended first. */
export const readList = async (
  ask: Ask,
  key: ListName
): Promise<ReadonlyArray<unknown> | undefined> => {
  const pages: Array<ReadonlyArray<unknown>> = []
  let params: Fields = {}
  while (pages.length < MAX_PAGES) {
    const response = await ask(lists[key].method, params)
    if (response === undefined) return undefined
    const { [key]: items, nextCursor: cursor } = response.result ?? {}
    pages.push(list(items))
    if (typeof cursor !== "string") break
    params = { cursor }
  }
  return pages.flat()
}

/** The lists of the last server, as one client sees them. */
export class Lists {
  readonly #known = new Map<string, ReadonlyArray<unknown>>()
  /** The kinds of which the client may hold something else than `#known`. */
  readonly #doubted = new Set<string>()
  #reading: Promise<ReadonlyArray<string>> = Promise.resolve([])

  get(method: string): ReadonlyArray<unknown> | undefined {
    return this.#known.get(method)
  }

  doubt(kind: string): void {
    this.#doubted.add(kind)
  }

  /** Reads the lists of a server, after those of the one before. Gives the kinds that changed. */
  update(ask: Ask): Promise<ReadonlyArray<string>> {
    const read = async (): Promise<ReadonlyArray<string>> => {
      const changed = new Set<string>()
      for (const [method, { key, kind }] of Object.entries(LISTS)) {
        const items = await readList(ask, key)
        if (items === undefined) break
        const known = this.#known.get(method) ?? items
        if (this.#doubted.delete(kind) || !isDeepStrictEqual(known, items)) changed.add(kind)
        this.#known.set(method, items)
      }
      return [...changed]
    }
    return (this.#reading = this.#reading.then(read))
  }
}

export const listChanged = (kind: string): string => `notifications/${kind}/list_changed`
