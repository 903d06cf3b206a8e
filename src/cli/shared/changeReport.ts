import { Console, Effect, Result } from "effect"
import { actionOf, diff } from "../../plan/diff.ts"
import type { FileChange } from "../../plan/resolve.ts"
import type { Changed } from "../../change/changeProject.ts"
import { verify } from "../../change/verifyChange.ts"
import { UserError } from "../../UserError.ts"
import type { Verified } from "../../verify/project.ts"
import type { ChangeFlags } from "./flags.ts"
import type { Report } from "./report.ts"
import { count, cyan, dim, green, red, yellow } from "../terminal/style.ts"

const MAX_LISTED = 20
const PAINT = { create: green, update: yellow, delete: red }

export const isKit = ({ path }: FileChange): boolean => path.startsWith("kit/")

export const listChanges = (changes: ReadonlyArray<FileChange>): ReadonlyArray<string> => {
  const own = changes.filter((change) => !isKit(change))
  const inKit = changes.length - own.length
  return [
    ...own
      .slice(0, MAX_LISTED)
      .map((change) => `${PAINT[actionOf(change)](actionOf(change))} ${change.path}`),
    ...(own.length > MAX_LISTED ? [dim(`and ${own.length - MAX_LISTED} more`)] : []),
    ...(inKit > 0 ? [dim(`${own.length > 0 ? "and " : ""}${count(inKit, "file")} in kit/`)] : [])
  ]
}

export const paintDiffLine = (line: string): string =>
  line.startsWith("+")
    ? green(line)
    : line.startsWith("-")
      ? red(line)
      : line.startsWith("@@")
        ? cyan(line)
        : line

export const filesData = (changes: ReadonlyArray<FileChange>): ReadonlyArray<object> =>
  changes.map((change) => ({ path: change.path, action: actionOf(change) }))

/** New files that nobody is meant to edit, and that would bury the rest of a diff. */
const isBulk = (change: FileChange): boolean =>
  change.before === undefined && (isKit(change) || change.path === "package-lock.json")

/** The diff of the user's files, and the names of all. */
export const dryRunReport = (changes: ReadonlyArray<FileChange>): Report => {
  const diffs = changes.filter((change) => !isBulk(change)).map(diff)
  return {
    lines: [
      ...diffs.join("").split("\n").map(paintDiffLine),
      ...listChanges(changes),
      "",
      "Dry run: nothing was written."
    ],
    data: {
      dryRun: true,
      verified: false,
      files: changes.map((change) => ({
        path: change.path,
        action: actionOf(change),
        diff: diff(change)
      }))
    }
  }
}

export const warningLines = ({ findings }: Verified): ReadonlyArray<string> => {
  const warnings = findings.filter(({ level }) => level === "warning")
  return warnings.length === 0
    ? []
    : [yellow(`The audit has ${count(warnings.length, "warning")}: see create-effect-mcp verify`)]
}

/**
 * Finishes a command that changed a project: the diff for `--dry-run`, otherwise the files and,
 * unless `--no-verify`, the verification. If that fails the files stay.
 */
export const changeReport = Effect.fnUntraced(function* (
  flags: ChangeFlags,
  { changes, project }: Changed,
  /** Says what the probe showed of the change, or why that is not enough. */
  confirm: (verified: Verified) => string | UserError
): Effect.fn.Return<Report> {
  if (flags.dryRun) return dryRunReport(changes)
  const lines = [...listChanges(changes), ""]
  const data = { files: filesData(changes), verified: false }
  if (flags.noVerify) return { lines: [...lines, "Nothing was checked (--no-verify)."], data }

  const stopped =
    "Stopped. The files are kept, but were not verified.\nGo on with: create-effect-mcp verify"
  const outcome = yield* Effect.result(verify(project)).pipe(
    Effect.onInterrupt(() => Console.error(["", ...lines, stopped].join("\n")))
  )
  if (Result.isFailure(outcome)) return { lines, data, error: outcome.failure }
  const confirmed = confirm(outcome.success)
  if (confirmed instanceof UserError) return { lines, data, error: confirmed }
  return {
    lines: [...lines, `${green("Verified:")} ${confirmed}.`, ...warningLines(outcome.success)],
    data: { ...data, verified: true, findings: outcome.success.findings }
  }
})
