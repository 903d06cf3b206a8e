import { Array as Arr, Record, Struct } from "effect"
import { Tool } from "effect/ai"
import { limitsOf } from "../../internal/describeLimits.ts"
import { list, type Node, record } from "../../internal/json.ts"
import type { Listing } from "../../ToolCall.ts"
import { formatPath, membersAt, type Path } from "../../ToolInputSchema.ts"
import { fold } from "./fold.ts"
import { shorten } from "./shorten.ts"
import { bytesOf } from "./subschemas.ts"
import { isEcho, plainText, withoutRepeat } from "./texts.ts"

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

/**
 * A parameter whose description repeats its name gets its limits there, which the tool's description
 * then need not give. If it has none, only a body can go without: `verify` wants the others described.
 */
const withoutEcho = (parameter: Node, key: string): Node => {
  if (!isEcho(parameter["description"], key)) return parameter
  const limits = limitsOf(parameter).join(", ")
  if (limits !== "") return { ...parameter, description: limits }
  const isBody = key === "body" && ("properties" in parameter || "items" in parameter)
  return isBody ? Struct.omit(parameter, ["description"]) : parameter
}

const shortInput = (inputSchema: Node): Node => {
  const short = shorten(inputSchema)
  if (!("properties" in short)) return short
  const properties = Record.map(record(short["properties"]), (it, key) =>
    withoutEcho(record(it), key)
  )
  return { ...short, properties }
}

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
    const short = shortInput(inputSchema)
    const listed = fit(short)
    const lines = [
      withoutRepeat(tool.name, plainText(Tool.getDescription(tool) ?? "")),
      listed === short ? "" : FOLDED
    ]
    return { description: lines.filter(Boolean).join("\n") || undefined, inputSchema: listed }
  },
  explain: (inputSchema, input, paths) => {
    const whole = shortInput(inputSchema)
    const listed = fit(whole)
    if (listed === whole) return []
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
