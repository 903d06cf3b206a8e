import { Effect } from "effect"
import { Argument, Command } from "effect/cli"
import { OFFERED_FEATURES, parseFeatures, planFeatures } from "../../generate/feature.ts"
import { changeProject } from "../../project/change.ts"
import { UserError } from "../../UserError.ts"
import { changeReport } from "../changeReport.ts"
import { type ChangeFlags, changeFlags } from "../flags.ts"
import { type Report, report } from "../report.ts"
import { askFeatures, showRepeatCommand } from "../terminal/questions.ts"
import { canAsk, nextSteps } from "../terminal/style.ts"

const NAMES = OFFERED_FEATURES.map(({ name }) => name).join(", ")

const add = Effect.fnUntraced(function* (
  flags: ChangeFlags & { readonly names: ReadonlyArray<string> }
) {
  let wanted = yield* parseFeatures(flags.names)
  if (wanted.length === 0 && canAsk(flags)) {
    wanted = yield* askFeatures
    yield* showRepeatCommand(["add-feature", ...wanted.map(({ name }) => name)])
  }
  if (wanted.length === 0) {
    return yield* new UserError({ message: "No feature was named.", fix: `Choose from: ${NAMES}` })
  }

  const changed = yield* changeProject(flags, (project) =>
    Effect.succeed(planFeatures(project, wanted))
  )
  const added = changed.proposal.added.map(({ name }) => name)
  if (added.length === 0) {
    const lines = [
      `The project already has ${wanted.map(({ name }) => name).join(", ")}. Nothing changed.`
    ]
    return { lines, data: { added, files: [] } } satisfies Report
  }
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

export const addFeature = Command.make(
  "add-feature",
  {
    names: Argument.String("feature").pipe(Argument.withDescription(NAMES), Argument.variadic()),
    ...changeFlags
  },
  (flags) => report(flags, add(flags))
).pipe(
  Command.withShortDescription(`Add a feature: ${NAMES}`),
  Command.withDescription(
    [
      "Add features, with those that they need.",
      "",
      ...OFFERED_FEATURES.map(({ description, name }) => `  ${name.padEnd(10)}${description}`)
    ].join("\n")
  ),
  Command.withExamples([
    { command: "create-effect-mcp add-feature http", description: "Serve over Streamable HTTP too" }
  ])
)
