import { Effect } from "effect"
import { large, needsLarge } from "../generate/features/large.ts"
import { applyToProject } from "../plan/journal.ts"
import * as Plan from "../plan/Plan.ts"
import { type FileChange, resolve } from "../plan/resolve.ts"
import { step } from "../Steps.ts"
import type { UserError } from "../UserError.ts"
import { formatPlan, trackUnformatted } from "./format.ts"
import { install } from "../project/process/install.ts"
import { installedPackage } from "../project/process/installed.ts"
import { withLock } from "../project/process/lock.ts"
import { MANIFEST_FILE, printManifest } from "../project/Manifest.ts"
import { openProject, type Project, requireRoot } from "../project/Project.ts"
import { type Proposal, track } from "../project/Proposal.ts"

export interface Changed<P extends Proposal = Proposal> {
  /** As it is after the change. */
  readonly project: Project
  readonly changes: ReadonlyArray<FileChange>
  readonly proposal: P
}

/** Code from this version's templates is written for this version's kit. */
const writesSource = (change: Plan.Change): boolean =>
  change._tag === "Write" && change.path.endsWith(".ts")

/** Only along with new source, since only such a change makes sure that the kit is current. */
const withLargeIfNeeded = Effect.fnUntraced(function* <P extends Proposal>(
  project: Project,
  proposal: P
): Effect.fn.Return<P> {
  const after = { ...project, manifest: proposal.manifest ?? project.manifest }
  if (!proposal.plan.some(writesSource) || !needsLarge(after, proposal.plan)) return proposal
  const { planFeatures } = yield* Effect.promise(() => import("../generate/feature.ts"))
  const { manifest, plan } = planFeatures(after, [large])
  return { ...proposal, manifest, plan: [...proposal.plan, ...plan] }
})

/**
 * The one way to change an existing project: lock it, ask for a plan, format, record hashes, and
 * apply the whole or nothing.
 */
export const changeProject = Effect.fnUntraced(function* <P extends Proposal, R>(
  options: {
    readonly dryRun: boolean
    readonly noVerify?: boolean
    readonly folder?: string | undefined
  },
  propose: (project: Project) => Effect.Effect<P, UserError, R>
): Effect.fn.Return<Changed<P>, UserError, R> {
  const root = yield* requireRoot(options.folder ?? process.cwd())
  const change = Effect.gen(function* () {
    const project = yield* openProject(root)
    const proposal = yield* withLargeIfNeeded(project, yield* propose(project))
    // The verification will need the packages, and the formatter is among them.
    const willVerify =
      !options.dryRun && options.noVerify === false && proposal.plan.some(writesSource)
    if (willVerify && installedPackage(root, "effect") === undefined)
      yield* step("Install", install(project), () => project.manifest.options.packageManager)
    const plan = yield* formatPlan(root, proposal.plan)
    const manifest = trackUnformatted(
      root,
      track(proposal.manifest ?? project.manifest, plan),
      plan
    )
    if (plan.some(writesSource)) {
      // Imported here because it loads every feature.
      const { requireCurrentKit } = yield* Effect.promise(() => import("./kitVersion.ts"))
      yield* requireCurrentKit(manifest)
    }
    const text = printManifest(manifest)
    const record =
      text === printManifest(project.manifest)
        ? []
        : [Plan.write(MANIFEST_FILE, text, { overwrite: true })]
    const changes = yield* resolve(root, [...plan, ...record])
    if (!options.dryRun) yield* applyToProject(root, changes)
    return { project: { ...project, manifest }, changes, proposal }
  })
  return yield* options.dryRun ? change : withLock(root, change)
})
