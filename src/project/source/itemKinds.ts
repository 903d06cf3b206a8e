import type { ListName } from "../../kit/testing/McpConnection.ts"

interface KindFacts {
  /** The lists in which a server shows such items. */
  readonly lists: ReadonlyArray<ListName>
  /** How `rename` spells their names. A permanent one cannot change. Default `"snake"`. */
  readonly names?: "snake" | "kebab" | "dotted" | "permanent"
}

const table = {
  tool: { lists: ["tools"] },
  resource: { lists: ["resources", "resourceTemplates"] },
  prompt: { lists: ["prompts"] },
  app: { lists: ["resources"] },
  skill: { lists: ["skills"], names: "kebab" },
  service: { lists: [] },
  event: { lists: ["events"], names: "dotted" },
  migration: { lists: [], names: "permanent" },
  table: { lists: [], names: "permanent" }
} satisfies Record<string, KindFacts>

export type ItemKind = keyof typeof table

/** What `add-*`, `remove`, `rename`, `list` and the summary of a new project know of each kind of item. */
export const ITEM_KINDS: Readonly<Record<ItemKind, KindFacts>> = table

export const ITEM_KIND_NAMES = Object.keys(table) as ReadonlyArray<ItemKind>

export const indexPath = (kind: ItemKind): string => `src/${kind}s/index.ts`

/** A test is at the same path as its source, under test/. */
export const testPath = (source: string): string =>
  source.replace(/^src\//, "test/").replace(/\.(\w+)$/, ".test.$1")
