import { Effect } from "effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { type FeatureProposal, requireOwnName } from "../generate/feature.ts"
import type { Feature } from "../generate/features/Feature.ts"
import { type Item, itemPaths, planItems, requireUnused } from "../generate/items/Item.ts"
import type { Project } from "../project/Project.ts"
import { indexPath } from "../project/source/itemKinds.ts"
import { type ExistingItem, readItems } from "../project/source/items.ts"
import { UserError } from "../UserError.ts"
import { proposeFeatures } from "./addFeatures.ts"
import { type Changed, changeProject } from "./changeProject.ts"

export interface Addition extends Item {
  /** Added with it, unless the project has them. */
  readonly features?: ReadonlyArray<Feature>
  /** Other items that it comes with. */
  readonly companions?: ReadonlyArray<Item>
}

/** Such a file is no item to `remove` or `list`, so a plain collision would puzzle. */
const requireNoStrayFile = (
  { root }: Project,
  existing: ReadonlyArray<ExistingItem>,
  { kind, name }: Item
): Effect.Effect<void, UserError> => {
  const { source } = itemPaths(kind, name)
  if (!existsSync(join(root, source)) || existing.some(({ file }) => file === source))
    return Effect.void
  return Effect.fail(
    new UserError({
      message: `Nothing was written, because ${source} exists, although ${indexPath(kind)} does not export it.`,
      fix: "Export it there to serve it, or move it and its test away, or choose another name."
    })
  )
}

/** Adds an item whose name, URI and files are free. `make` runs while the project is locked. */
export const writeItem = <R>(
  options: { readonly dryRun: boolean },
  make: (project: Project) => Effect.Effect<Addition, UserError, R>
): Effect.Effect<Changed<FeatureProposal & { readonly item: Item }>, UserError, R> =>
  changeProject(
    options,
    Effect.fnUntraced(function* (project) {
      const item = yield* make(project)
      const items = [...(item.companions ?? []), item]
      for (const each of items) {
        const existing = yield* readItems(project.root, each.kind)
        yield* requireOwnName(project, each, item.features)
        yield* requireUnused(existing, each)
        yield* requireNoStrayFile(project, existing, each)
      }
      const features = yield* proposeFeatures(project, item.features ?? [], { withExamples: false })
      return { ...features, item, plan: [...features.plan, ...planItems(items)] }
    })
  )
