/** The terminal report of `verify`. */
import { Array } from "effect"
import { someOf } from "../../kit/testing/audit/findings.ts"
import { listNames, lists } from "../../kit/testing/McpConnection.ts"
import { truncate } from "../../kit/ToolFailure.ts"
import { printable } from "../../printable.ts"
import { fails, type Finding, findingsIn, type Probe, seenIn } from "../../verify/Report.ts"
import { costLines } from "../shared/costLines.ts"
import { bold, count, cyan, dim, duration, green, indent, red, yellow } from "../terminal/style.ts"

const paint = { error: red, warning: yellow, info: cyan }
const levels = ["info", "warning", "error"]
const maxShown = 5

export const probeLines = ({
  revisions,
  served,
  server,
  startupMs = 0,
  toolList,
  transport
}: Probe): ReadonlyArray<string> => {
  if (server === undefined) return []
  const title = printable(truncate(`${server.name ?? "(no name)"} ${server.version ?? ""}`.trim()))
  const counts = listNames.flatMap((name) =>
    served[name]?.length ? count(served[name].length, lists[name].noun) : []
  )
  return [
    `${bold(title)} over ${transport} ${dim(`(handshake in ${duration(startupMs)})`)}`,
    `  ${dim("serves   ")} ${counts.join(", ") || "nothing"}`,
    ...costLines(toolList, served.tools?.length ?? 0).map(indent),
    `  ${dim("revisions")} ${printable(truncate(revisions.toSorted().toReversed().join(", ")))}`,
    ""
  ]
}

/** Tools that share a fault share a line. */
const seenLines = (findings: ReadonlyArray<Finding>): ReadonlyArray<string> =>
  Object.values(Array.groupBy(findings, ({ seen }) => seen)).map((same) => {
    const tools = [...new Set(same.flatMap(({ tool }) => tool ?? []))]
    return seenIn(tools.length > 1 ? { ...same[0], tool: someOf(tools, 3) } : same[0])
  })

/** One block an id, with the errors last, where the eye lands. */
export const findingLines = (
  findings: ReadonlyArray<Finding & { readonly source: string }>,
  showSource: boolean
): ReadonlyArray<string> =>
  Object.values(Array.groupBy(findings, ({ id, level }) => `${level} ${id}`))
    .toSorted(([a], [b]) => levels.indexOf(a.level) - levels.indexOf(b.level))
    .flatMap((group) => {
      const [{ breaks, fix, id, level }] = group
      const sources = Array.dedupe(group.map(({ source }) => source)).join(", ")
      const seen = seenLines(group)
      // Every change to a snapshot is listed, since it is about to be accepted or refused.
      const shown = id.startsWith("snapshot") ? seen : seen.slice(0, maxShown)
      return [
        `${paint[level](level)} ${bold(id)}${showSource ? dim(` (${sources})`) : ""}`,
        ...shown.map((text) => indent(printable(text))),
        ...(seen.length > shown.length
          ? [dim(`  and ${seen.length - shown.length} more; --json lists them all`)]
          : []),
        `  ${dim("Breaks:")} ${breaks}`,
        `  ${dim("Fix:")} ${fix}`,
        ""
      ]
    })

/** Shown when the server misbehaved, and not for a fault in its schemas. */
export const stderrLines = (probe: Probe): ReadonlyArray<string> => {
  const checks = probe.checks.filter(({ name }) => !name.endsWith("audit"))
  return probe.stderr && findingsIn({ checks }).some((each) => fails(each, false))
    ? [
        `The end of the server's stderr (${probe.transport}):`,
        dim(indent(printable(probe.stderr))),
        ""
      ]
    : []
}

export const verdict = (ok: boolean, findings: ReadonlyArray<Finding>, checks: number): string => {
  // A fault that shows on both transports is printed once.
  const distinct = [...new Set(findings.map((each) => `${each.level} ${each.id} ${seenIn(each)}`))]
  const tally = (level: string) =>
    count(distinct.filter((each) => each.startsWith(level)).length, level)
  return `${ok ? green("Passed") : red("Failed")}: ${tally("error")} and ${tally("warning")} in ${count(checks, "check")}.`
}
