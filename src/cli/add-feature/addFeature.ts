import { Effect } from "effect"
import { OFFERED_NAMES, parseFeatures } from "../../generate/feature.ts"
import { installPackages, proposeFeatures } from "../../change/addFeatures.ts"
import { changeProject } from "../../change/changeProject.ts"
import { UserError } from "../../UserError.ts"
import { changeReport } from "../shared/changeReport.ts"
import type { FeatureFlags } from "./command.ts"
import type { Report } from "../shared/report.ts"
import { askFeatures, canAsk, showRepeatCommand } from "../terminal/questions.ts"
import { nextSteps } from "../terminal/style.ts"

export const run = Effect.fnUntraced(function* (flags: FeatureFlags) {
  let wanted = yield* parseFeatures(flags.names)
  if (wanted.length === 0 && canAsk(flags)) {
    wanted = yield* askFeatures()
    yield* showRepeatCommand([
      "add-feature",
      ...wanted.map(({ name }) => name),
      ...process.argv.slice(3)
    ])
  }
  if (wanted.length === 0) {
    return yield* new UserError({
      message: "No feature was named.",
      fix: `Choose from: ${OFFERED_NAMES}`
    })
  }

  const changed = yield* changeProject(flags, (project) => proposeFeatures(project, wanted))
  const added = changed.proposal.added.map(({ name }) => name)
  if (added.length === 0) {
    const lines = [
      `The project already has ${wanted.map(({ name }) => name).join(", ")}. Nothing changed.`
    ]
    return { lines, data: { added, files: [] } } satisfies Report
  }
  if (!flags.dryRun) yield* installPackages(changed.project, changed.proposal.added)
  const result = yield* changeReport(
    flags,
    changed,
    () => `the server builds and answers with ${added.join(", ")}`
  )
  const next =
    flags.dryRun || result.error
      ? []
      : changed.proposal.added.flatMap((feature) => feature.next?.(changed.project) ?? [])
  return {
    ...result,
    lines: [...result.lines, ...nextSteps(next)],
    data: { added, ...result.data }
  } satisfies Report
})
