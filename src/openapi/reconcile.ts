/** Newly generated files against what is in the project: nothing that the user wrote is lost. */
import { existsSync } from "node:fs"
import { join } from "node:path"
import { textIn } from "../disk.ts"
import { type Item, itemPaths, planItems } from "../generate/items/Item.ts"
import type { Spellings } from "../generate/items/names.ts"
import * as Plan from "../plan/Plan.ts"
import { codeFiles, importsOf } from "../project/source/importers.ts"
import { type Project, stateOf } from "../project/Project.ts"
import { schemaFolder, type Written } from "./write/tools.ts"

export const isPresent = ({ root }: Project, path: string): boolean => existsSync(join(root, path))

/** Untouched schema files of an earlier import that no code will import any more. */
const unusedSchemas = (project: Project, folder: string, rewritten: ReadonlySet<string>) => {
  const { manifest, root } = project
  const unused = new Set(
    Object.keys(manifest.generated).filter(
      (path) =>
        path.startsWith(`${folder}/`) &&
        !rewritten.has(path) &&
        stateOf(project, path) === "untouched"
    )
  )
  if (unused.size === 0) return []
  const staying = codeFiles(root).filter((path) => !rewritten.has(path) && !unused.has(path))
  // The list grows while it is read, as a schema that stays keeps those that it imports.
  for (const path of staying) {
    const imports = importsOf(root, path, textIn(root, path) ?? "")
    staying.push(...imports.filter((imported) => unused.delete(imported)))
  }
  return [...unused]
}

export const reconcile = (
  project: Project,
  api: Spellings,
  items: ReadonlyArray<Item>,
  schemas: Written["schemas"],
  wasImported: (item: Item) => boolean
): { readonly plan: Plan.Plan; readonly kept: ReadonlyArray<Plan.Write> } => {
  const writes: Array<Plan.Write> = []
  const kept: Array<Plan.Write> = []
  const refresh = (path: string, content: string, isOurs = true): boolean => {
    const state = stateOf(project, path)
    const isKept = state === "edited" || (state === "untouched" && !isOurs)
    // Where we never wrote, a file in the way refuses the whole plan.
    const overwrite = path in project.manifest.generated
    const write = Plan.write(path, content, { track: "generated", overwrite })
    const list = isKept && overwrite ? kept : writes
    list.push(write)
    return list === writes
  }

  const unlisted: Array<Item> = []
  for (const item of items.filter(wasImported)) {
    const { source, test } = itemPaths(item.kind, item.name)
    const current = textIn(project.root, source)
    if (current === undefined) unlisted.push(item)
    // The user may have removed the item, and given its name to one from add-tool or add-service.
    const isOurs = current?.includes(item.kind === "tool" ? "api.call(" : "ApiClient.make(") ?? true
    // An edited item keeps the test that matches it.
    if (refresh(source, item.source, isOurs)) refresh(test, item.test)
  }
  for (const { content, path } of schemas) refresh(path, content)

  const rewritten = new Set(writes.map(({ path }) => path))
  const plan = [
    ...planItems(items.filter((item) => !wasImported(item))),
    ...planItems(unlisted).filter((change) => change._tag === "Edit"),
    ...writes,
    ...unusedSchemas(project, schemaFolder(api), rewritten).map(Plan.remove)
  ]
  return { plan, kept }
}
