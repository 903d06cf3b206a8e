import { Effect } from "effect"
import { openProject } from "../project/Project.ts"
import type { UserError } from "../UserError.ts"
import { WantsWholeSchemas } from "./checks/contents.ts"
import { checkCost } from "./cost.ts"
import { junit } from "./junit.ts"
import { defaultTimeout } from "./launchers.ts"
import { type Outcome, probeProject, probeTarget } from "./probe.ts"
import { fails, type Finding, findingsIn, type Suite } from "./Report.ts"
import { save } from "./save.ts"
import { checkSnapshot, readSnapshot } from "./snapshot.ts"
import type { Target } from "./Target.ts"

export interface Choices {
  readonly timeout: number | undefined
  readonly strict: boolean
  readonly maxTokens: number | undefined
  readonly snapshot: string | undefined
  readonly update: boolean
  readonly junit: string | undefined
}

interface Subject {
  /** Without one, the project in `folder` is built and probed, with `env` over its settings. */
  readonly target: Target | undefined
  readonly folder: string | undefined
  readonly env: Record<string, string>
}

export interface Verification extends Omit<Outcome, "steps"> {
  readonly ok: boolean
  readonly suites: ReadonlyArray<Suite>
  readonly findings: ReadonlyArray<Finding & { readonly source: string }>
  /** What became of the snapshot, if one was named. */
  readonly snapshot: string | undefined
}

/** The whole of `verify`: every probe, the comparison with a snapshot, and the JUnit file. */
export const runVerification = Effect.fnUntraced(function* (
  options: Choices & Subject
): Effect.fn.Return<Verification, UserError> {
  const { env, folder, maxTokens, target } = options
  const snapshot =
    options.snapshot === undefined ? undefined : yield* readSnapshot(options.snapshot)

  const timeout = options.timeout ?? defaultTimeout(target)
  const probing: Effect.Effect<Outcome, UserError> = target
    ? Effect.map(probeTarget(target, timeout), (probe) => ({ probes: [probe], steps: [] }))
    : probeProject(yield* openProject(folder), env, timeout)
  const { error, probes, steps } = yield* Effect.provideService(
    probing,
    WantsWholeSchemas,
    snapshot !== undefined
  )
  if (maxTokens !== undefined)
    for (const probe of probes)
      if (probe.toolList) probe.checks.push(checkCost(probe.toolList, maxTokens))
  const compared = snapshot && (yield* checkSnapshot(snapshot, probes[0], options.update))

  const suites: ReadonlyArray<Suite> = [
    { name: "project", checks: steps, stderr: error?.output },
    ...probes.map((probe) => ({ ...probe, name: probe.transport })),
    { name: "snapshot", checks: compared?.checks ?? [] }
  ].filter(({ checks }) => checks.length > 0)
  if (options.junit !== undefined) yield* save(options.junit, yield* junit(suites, options.strict))

  const findings = suites.flatMap((suite) =>
    findingsIn(suite).map((each) => ({ ...each, source: suite.name }))
  )
  const ok = !findings.some((each) => fails(each, options.strict))
  return { ok, error, probes, suites, findings, snapshot: compared?.state }
})
