import { Array as Arr, Context } from "effect"
import { Tool } from "effect/ai"
import { list, type Node, record } from "../../internal/json.ts"
import { describeLimits } from "../../internal/presentation.ts"
import type { Listing } from "../../ToolCall.ts"
import { formatPath, membersAt, type Path } from "../../ToolInputSchema.ts"
import { withDeprecatedFolded, withoutRepeats } from "./fields.ts"
import { fold } from "./fold.ts"
import { shorten } from "./shorten.ts"
import { bytesOf } from "./subschemas.ts"
import { plainText, withoutRepeat } from "./texts.ts"

/** Codex removes every description from a schema of 5,000 bytes. Paging adds a parameter later. */
const MAX_BYTES = 4800
/** Past this, the deep parts of a folded schema cost more than the refusal that would show them. */
const ENOUGH_BYTES = 4000
/** Together with the problems, this stays below the 11,000 characters that Claude Code shows. */
const REFUSAL_BYTES = 2800
const MIN_PART_BYTES = 600

const FOLDED = "The schema is abridged. A refused call shows the part that it got wrong."

const fit = (short: Node): Node =>
  bytesOf(short) <= MAX_BYTES ? short : fold(short, MAX_BYTES, ENOUGH_BYTES)

/** What the tool is called. A parameter such as `Acme-Version` gives the name of the API too. */
const subjectOf = (tool: Tool.Any, inputSchema: Node): string =>
  [
    tool.name,
    Context.getOrUndefined(tool.annotations, Tool.Title) ?? "",
    ...Object.keys(record(inputSchema["properties"])).map(
      (key) => /^(?:X-)?(\w+)-Version$/i.exec(key)?.[1] ?? ""
    )
  ]
    .join(" ")
    .replace(/create/i, "create new")

/** The whole schema in its short form, and that form without its deprecated parts. */
const shortInput = (tool: Tool.Any, inputSchema: Node) => {
  const whole = withoutRepeats(shorten(inputSchema), subjectOf(tool, inputSchema))
  return { whole, current: withDeprecatedFolded(whole) }
}

/** A model copies an id, takes the API's version and page size as they come, and expects a flag to be off. */
const isWorthSaying = (limit: string, path: string): boolean =>
  !(limit === "uuid" && /(^|[^a-z])ids?(\[\])?$|Ids?(\[\])?$/.test(path)) &&
  !(limit.startsWith("default") && /(-version|page_?size|per_?page)$/i.test(path)) &&
  !/^(default false|at most \d{3,} items)$/.test(limit)

/** The keys and values that some alternatives spell out. */
const spelt = (nodes: ReadonlyArray<Node>): ReadonlyArray<unknown> =>
  nodes.flatMap((node) => [...Object.keys(record(node["properties"])), ...list(node["enum"])])

/** The place whose schema explains a problem at `path`, if the list leaves that out. */
const hiddenAt = (path: Path, input: unknown, whole: Node, listed: Node): Path | undefined => {
  for (let length = 1; length <= path.length; length++) {
    const at = path.slice(0, length)
    const shown = new Set(spelt(membersAt(input, listed, at)))
    if (spelt(membersAt(input, whole, at)).some((each) => !shown.has(each)))
      return length === path.length ? path : path.slice(0, -1)
  }
  return undefined
}

/**
 * Lists a tool in few tokens: it shortens long-winded forms, and folds the deepest parts of a schema
 * that is over 5,000 bytes. Calls are still checked against the whole schema, and a refusal shows
 * the part that was folded.
 *
 * @example
 * Tool.make("create_order", { parameters: Order }).annotate(McpToolkit.Listing, compact)
 */
export const compact: Listing = {
  list: (tool, inputSchema) => {
    const { current } = shortInput(tool, inputSchema)
    const listed = fit(current)
    const lines = [
      withoutRepeat(tool.name, plainText(Tool.getDescription(tool) ?? "")),
      listed === current ? "" : FOLDED
    ]
    const text = lines.filter(Boolean).join("\n") || undefined
    return { description: text && describeLimits(text, listed, isWorthSaying), inputSchema: listed }
  },
  explain: (tool, inputSchema, input, paths) => {
    const { current, whole } = shortInput(tool, inputSchema)
    const listed = fit(current)
    const places = paths.flatMap((path) => {
      const place = hiddenAt(path, input, whole, listed)
      return place ? [place] : []
    })
    // The items of a list mostly share their mistake.
    const parts = Arr.dedupeWith(
      places.map((path) => ({ path, nodes: membersAt(input, whole, path) })),
      (a, b) => JSON.stringify(a.nodes) === JSON.stringify(b.nodes)
    )
    let room = REFUSAL_BYTES
    return parts.flatMap(({ nodes, path }) => {
      if (room < MIN_PART_BYTES) return []
      const part = shorten(nodes.length === 1 ? record(nodes[0]) : { anyOf: nodes }, whole)
      const label = `The schema of ${formatPath(path)} is: `
      const bytes = room - label.length
      const line = label + JSON.stringify(bytesOf(part) <= bytes ? part : fold(part, bytes))
      room -= line.length
      return [line]
    })
  }
}

/**
 * As `compact`, for a tool whose result is always tiny. It still takes paging's `fields`, but the
 * list does not offer it.
 */
export const compactWithoutFields: Listing = { ...compact, hidesFields: true }
