export const ITEM_KIND_NAMES = ["tool", "resource", "prompt", "service", "event"] as const

export type ItemKind = (typeof ITEM_KIND_NAMES)[number]

interface KindFacts {
  /** What stands before the item's name in its source. A service is known by its export. */
  readonly nameMarker: RegExp | undefined
  /** Where the server lists such items: the method, and the key of its result. */
  readonly lists: ReadonlyArray<{ readonly method: string; readonly key: string }>
}

export const ITEM_KINDS: Readonly<Record<ItemKind, KindFacts>> = {
  tool: {
    nameMarker: /Tool(?:\.make|\.dynamic)?\(/,
    lists: [{ method: "tools/list", key: "tools" }]
  },
  resource: {
    nameMarker: /\bname:/,
    lists: [
      { method: "resources/list", key: "resources" },
      { method: "resources/templates/list", key: "resourceTemplates" }
    ]
  },
  prompt: { nameMarker: /\bname:/, lists: [{ method: "prompts/list", key: "prompts" }] },
  service: { nameMarker: undefined, lists: [] },
  event: {
    nameMarker: /Event\.(?:make|fromSource)\(/,
    lists: [{ method: "events/list", key: "events" }]
  }
}

export const indexPath = (kind: ItemKind): string => `src/${kind}s/index.ts`

/** A test is at the same path as its source, under test/. */
export const testPath = (source: string): string =>
  source.replace(/^src\//, "test/").replace(/\.(\w+)$/, ".test.$1")
