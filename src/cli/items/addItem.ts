/** What every `add-` command for an item does once it has its options. */
import { Effect } from "effect"
import { type Item, planItems, requireUnused } from "../../generate/items/Item.ts"
import { changeProject } from "../../project/change.ts"
import { installedPackage } from "../../project/installed.ts"
import { indexPath } from "../../project/itemKinds.ts"
import { readItems } from "../../project/items.ts"
import { runScript } from "../../project/packageManager.ts"
import type { Project } from "../../project/Project.ts"
import { UserError } from "../../UserError.ts"
import type { Verified } from "../../verify/project.ts"
import { changeReport } from "../changeReport.ts"
import type { ChangeFlags } from "../flags.ts"
import type { Report } from "../report.ts"
import { yellow } from "../terminal/style.ts"
import { isServed } from "./isServed.ts"

const confirmServed = ({ kind, name }: Item, verified: Verified): string | UserError => {
  const served = isServed(verified, kind, name)
  if (served === undefined) return `the server builds and starts with the ${kind} ${name}`
  if (served) return `the server serves the ${kind} ${name}`
  return new UserError({
    message: `The server starts, but does not serve the ${kind} ${name}.`,
    fix: `Check that src/server.ts passes all of ${indexPath(kind)} to Server.make.`
  })
}

/** `make` runs while the project is locked, so it may read the project. */
export const addItem = Effect.fnUntraced(function* <R>(
  flags: ChangeFlags,
  make: (project: Project) => Effect.Effect<Item, UserError, R>
): Effect.fn.Return<Report, UserError, R> {
  const changed = yield* changeProject(
    flags,
    Effect.fnUntraced(function* (project) {
      const item = yield* make(project)
      yield* requireUnused(yield* readItems(project.root, item.kind), item)
      return { item, plan: planItems([item]) }
    })
  )
  const { item } = changed.proposal
  const { manifest, root } = changed.project
  const result = yield* changeReport(flags, changed, (verified) => confirmServed(item, verified))
  const notes = [...(item.notes ?? [])]
  if (!flags.dryRun && installedPackage(root, "oxfmt") === undefined) {
    const format = runScript(manifest.options.packageManager, "format")
    notes.push(`The formatter is not installed. Once it is, run: ${format}`)
  }
  return {
    ...result,
    lines: [...result.lines, ...notes.map(yellow)],
    data: { kind: item.kind, name: item.name, uri: item.uri, ...result.data, notes }
  }
})
