import { truncate } from "../../ToolFailure.ts"

/** One thing that is wrong with a server, or worth knowing about it. */
export interface Finding {
  /** Stable, so that a script can match it. */
  readonly id: string
  /** An error breaks the specification or makes a real client drop a tool. */
  readonly level: "error" | "warning" | "info"
  readonly seen: string
  /** Who it breaks. */
  readonly breaks: string
  readonly fix: string
  readonly tool?: string
}

/** The part of a finding that is the same wherever it is seen. */
export type Rule = Pick<Finding, "level" | "breaks" | "fix">

/** Makes findings from a table of rules that is keyed by id. */
export const findingsOf =
  <Id extends string>(rules: Readonly<Record<Id, Rule>>) =>
  (id: Id, seen: string): Finding => {
    const { level, breaks, fix } = rules[id]
    return { id, level, seen, breaks, fix }
  }

/** Names the first few items and counts the rest. */
export const someOf = (items: ReadonlyArray<string>, limit = 5): string =>
  items
    .slice(0, limit)
    .map((item) => truncate(item))
    .join(", ") + (items.length > limit ? ` and ${items.length - limit} more` : "")
