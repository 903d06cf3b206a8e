import { Effect } from "effect"
import { GENERATOR_VERSION } from "../../generate/versions.ts"
import type { Changed } from "../../change/changeProject.ts"
import { inFolder } from "../../project/process/shell.ts"
import type { Upgrade } from "../../upgrade/plan.ts"
import type { Outcome } from "../../upgrade/run.ts"
import { upgrade } from "../../upgrade/upgrade.ts"
import { UserError } from "../../UserError.ts"
import { dryRunReport, filesData, listChanges, warningLines } from "../shared/changeReport.ts"
import type { Report } from "../shared/report.ts"
import { green } from "../terminal/style.ts"
import { backupLines, bundledLines, keptLines, kitLines, updatedEntryLines } from "./lines.ts"

interface UpgradeFlags {
  readonly check: boolean
  readonly force: boolean
  readonly dryRun: boolean
}

const dataOf = ({ changes, proposal }: Changed<Upgrade>) => ({
  due: proposal.due,
  from: proposal.before.manifest.generator,
  to: GENERATOR_VERSION,
  files: filesData(changes),
  entries: proposal.entries.updated,
  keptFiles: proposal.files.kept,
  keptEntries: proposal.entries.kept,
  backups: proposal.files.backups,
  bundled: proposal.bundled,
  verified: false,
  rolledBack: false
})

const changeLines = ({ changes, proposal }: Changed<Upgrade>): ReadonlyArray<string> => [
  ...listChanges(changes),
  ...kitLines(changes),
  ...updatedEntryLines(proposal),
  ...bundledLines(proposal),
  "",
  ...keptLines(proposal)
]

const rollbackError = (
  { before, files }: Upgrade,
  { dependenciesRestored, failure, stage }: Extract<Outcome, { _tag: "RolledBack" }>
): UserError => {
  const install = `${before.manifest.options.packageManager} install`
  const why =
    stage === "install"
      ? `${install} failed with the new versions.`
      : `it breaks the project. ${failure.message}`
  const hasConflicts = files.kept.some(({ ours }) => ours === "changed")
  const fix = !dependenciesRestored
    ? `The earlier dependencies did not install either. Run: ${inFolder(before.root, install)}`
    : hasConflicts && stage === "verify"
      ? "A file that you edited may not fit the new kit: take ours, as shown above."
      : "Fix what is shown, then upgrade again. To see the changes: create-effect-mcp upgrade --dry-run"
  return new UserError({ message: `The upgrade was undone: ${why}`, output: failure.output, fix })
}

const outcomeReport = (planned: Changed<Upgrade>, outcome: Outcome): Report => {
  const { proposal } = planned
  const data = dataOf(planned)
  if (outcome._tag === "RolledBack") {
    return {
      lines: keptLines(proposal),
      data: { ...data, files: [], entries: [], backups: [], rolledBack: true },
      error: rollbackError(proposal, outcome)
    }
  }
  const lines = [...changeLines(planned), ...backupLines(proposal)]
  if (outcome._tag === "AlreadyFailing") {
    const { fix, message, output } = outcome.failure
    const kept = `The upgrade stays, since the project failed before it too. ${message}`
    return { lines, data, error: new UserError({ message: kept, output, fix }) }
  }
  const upgraded = `${green(`Upgraded to ${GENERATOR_VERSION}:`)} the server builds and answers.`
  return {
    lines: [...lines, upgraded, ...warningLines(outcome.verified)],
    data: { ...data, verified: true, findings: outcome.verified.findings }
  }
}

export const run = Effect.fnUntraced(function* (
  flags: UpgradeFlags
): Effect.fn.Return<Report, UserError> {
  const { outcome, planned } = yield* upgrade({ ...flags, dryRun: flags.check || flags.dryRun })
  if (outcome) return outcomeReport(planned, outcome)
  const { changes, proposal } = planned
  const data = dataOf(planned)
  if (!proposal.due) return { lines: [...keptLines(proposal), "The project is up to date."], data }
  if (flags.check) {
    const due = `An upgrade is due. Run: create-effect-mcp upgrade${flags.force ? " --force" : ""}`
    return { lines: [...changeLines(planned), due], data, ok: false }
  }
  const dryRun = dryRunReport(changes)
  // A new file of the kit has no diff, so only this names it.
  const added = kitLines(changes.filter(({ before }) => before === undefined))
  return {
    lines: [...keptLines(proposal), ...added, ...dryRun.lines],
    data: { ...data, ...dryRun.data }
  }
})
