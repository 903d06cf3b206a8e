import { Effect } from "effect"
import { isDeepStrictEqual } from "node:util"
import { large, needsLarge } from "../generate/features/large.ts"
import { GENERATOR_VERSION } from "../generate/versions.ts"
import type { Proposal } from "../project/Proposal.ts"
import type { Project } from "../project/Project.ts"
import { tryFiles } from "../tryFiles.ts"
import type { UserError } from "../UserError.ts"
import { bundledSoFar } from "./bundled.ts"
import { type EntriesUpgrade, planEntries } from "./entries.ts"
import { type FilesUpgrade, planFiles } from "./files.ts"
import { refuseNewer } from "../change/kitVersion.ts"

export interface Upgrade extends Proposal {
  readonly before: Project
  readonly files: FilesUpgrade
  readonly entries: EntriesUpgrade
  /** The `dependencies` that stay in the bundle, as they were before this upgrade. */
  readonly bundled: ReadonlyArray<string>
  /** By content: another version number alone is no reason to upgrade. */
  readonly due: boolean
}

export const planUpgrade = Effect.fnUntraced(function* (
  project: Project,
  options: { readonly force: boolean }
): Effect.fn.Return<Upgrade, UserError> {
  yield* refuseNewer(project.manifest)
  const features = [...project.manifest.features, ...(needsLarge(project) ? [large.name] : [])]
  const grown = { ...project, manifest: { ...project.manifest, features } }
  const files = yield* tryFiles(`read ${project.root}`, () => planFiles(grown, options.force))
  const entries = planEntries(project)
  const bundled = yield* tryFiles(`read ${project.root}`, () => bundledSoFar(project))
  const plan = [...files.plan, ...entries.plan]
  const { kept: _kept, ...settled } = grown.manifest
  const recorded = {
    ...settled,
    ...files.hashes,
    ...(bundled.length > 0 && { bundled }),
    packageJson: entries.record
  }
  const due = plan.length > 0 || !isDeepStrictEqual(recorded, project.manifest)
  const manifest = due ? { ...recorded, generator: GENERATOR_VERSION } : project.manifest
  return { plan, manifest, before: project, files, entries, bundled, due }
})
