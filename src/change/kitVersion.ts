import { Effect, Order, Result, SemVer } from "effect"
import { FEATURES } from "../generate/feature.ts"
import { managedKit } from "../generate/managed.ts"
import { GENERATOR_VERSION } from "../generate/versions.ts"
import { hash, INSTALL_NEWER, type Manifest, MANIFEST_FILE, RESTORE } from "../project/Manifest.ts"
import { UserError } from "../UserError.ts"

/** Refuses a project that this version would take back to older files. */
export const refuseNewer = Effect.fnUntraced(function* ({
  features,
  generator
}: Manifest): Effect.fn.Return<void, UserError> {
  const theirs = SemVer.parse(generator)
  if (Result.isFailure(theirs)) {
    return yield* new UserError({
      message: `${MANIFEST_FILE} is damaged: its generator, "${generator}", is not a version.`,
      fix: RESTORE
    })
  }
  if (Order.isGreaterThan(SemVer.Order)(theirs.success, SemVer.parseUnsafe(GENERATOR_VERSION))) {
    return yield* new UserError({
      message: `The project is from a newer create-effect-mcp, ${generator}; this is ${GENERATOR_VERSION}.`,
      fix: INSTALL_NEWER
    })
  }
  const unknown = features.find((feature) => !FEATURES.some(({ name }) => name === feature))
  if (unknown !== undefined) {
    return yield* new UserError({
      message: `The project has the feature "${unknown}", which this create-effect-mcp does not know.`,
      fix: INSTALL_NEWER
    })
  }
})

/**
 * Refuses a project whose kit is not this version's. It goes by content, since a checkout changes
 * under one version number, and by the manifest alone, so an edit to the kit does not count.
 */
export const requireCurrentKit = Effect.fnUntraced(function* (
  manifest: Manifest
): Effect.fn.Return<void, UserError> {
  const offered = { ...manifest.managed, ...manifest.kept }
  if (managedKit(manifest.features).every(({ content, path }) => offered[path] === hash(content)))
    return
  yield* refuseNewer(manifest)
  return yield* new UserError({
    message: "This command needs a newer kit than the project has. Nothing was written.",
    fix: "Upgrade first: create-effect-mcp upgrade"
  })
})
