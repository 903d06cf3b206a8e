/** Works out what removing an item deletes, and what stands in its way. */
import { Array as Arr, Effect } from "effect"
import { posix } from "node:path"
import { textIn } from "../disk.ts"
import { itemPaths } from "../generate/items/Item.ts"
import { examplePath, tableNames } from "../generate/table/model.ts"
import * as Plan from "../plan/Plan.ts"
import { tryFiles } from "../tryFiles.ts"
import { listed, UserError } from "../UserError.ts"
import { codeFiles, importsOf, usesExport } from "../project/source/importers.ts"
import { removeExports, withoutExports } from "../project/source/indexFile.ts"
import { indexPath, type ItemKind, testPath } from "../project/source/itemKinds.ts"
import { type ExistingItem, findItem, readItems } from "../project/source/items.ts"
import { ASSETS, skillFiles, unsharedViewFiles } from "../project/source/ownedFiles.ts"
import { type Project, stateOf } from "../project/Project.ts"
import { stringLiterals } from "../project/source/sourceText.ts"

export interface Removal {
  readonly item: ExistingItem
  readonly plan: Plan.Plan
  /** Files that still import the item, after a forced removal. */
  readonly importers: ReadonlyArray<string>
  /** Sources whose texts name a removed tool, as instructions and hints for the model do. */
  readonly mentions: ReadonlyArray<string>
}

const namesInText = (source: string, name: string): boolean =>
  stringLiterals(source).some((text) =>
    text.match(/[\w-]+(?:\.[\w-]+)*/g)?.some((word) => word === name)
  )

/** What `add-table` wrote with a table, except the migration, which keeps the data. */
const partsOfTable = Effect.fnUntraced(function* (root: string, table: ExistingItem) {
  const { one, service, tools } = tableNames(posix.parse(table.file).name)
  const named = (kind: ItemKind, names: ReadonlyArray<string>) =>
    Effect.map(readItems(root, kind), (items) =>
      items.filter(({ file }) => names.some((name) => file === itemPaths(kind, name).source))
    )
  return [
    ...(yield* named("service", [service.snake])),
    ...(yield* named("resource", [one.snake])),
    ...(yield* named("tool", Object.values(tools)))
  ].filter(({ file }) =>
    importsOf(root, file, textIn(root, file) ?? "").some((imported) =>
      [table.file, itemPaths("service", service.snake).source].includes(imported)
    )
  )
})

const specifiersIn = (index: string, items: ReadonlyArray<ExistingItem>): ReadonlyArray<string> =>
  items.filter(({ kind }) => indexPath(kind) === index).map(({ specifier }) => specifier)

const survey = (project: Project, item: ExistingItem, parts: ReadonlyArray<ExistingItem>) => {
  const { manifest, root } = project
  const all = [item, ...parts]
  const own = [
    ...all.flatMap(({ file }) => [file, testPath(file)]),
    ...(item.kind === "table" ? [examplePath(item.file)] : [])
  ]
  const others = codeFiles(root)
    .filter((path) => !own.includes(path))
    .map((path) => {
      const whole = textIn(root, path) ?? ""
      const specifiers = specifiersIn(path, all)
      const text = specifiers.length > 0 ? withoutExports(whole, specifiers) : whole
      return { path, text, imports: importsOf(root, path, text) }
    })
  const assets = importsOf(root, item.file, textIn(root, item.file) ?? "").filter(
    (path) =>
      path.startsWith(`${ASSETS}/`) &&
      path in manifest.generated &&
      !others.some(({ imports }) => imports.includes(path))
  )
  const files = Arr.dedupe([
    ...own,
    ...assets,
    ...unsharedViewFiles(root, item),
    // A folder that was served where it stood is not ours to delete.
    ...skillFiles(root, item).filter((_, __, paths) =>
      paths.some((path) => path in manifest.generated)
    )
  ])
  const importers = others.filter(
    ({ imports, path, text }) =>
      imports.some((imported) => own.includes(imported)) ||
      all.some(
        ({ exportName, kind }) =>
          exportName !== undefined && usesExport(root, path, text, indexPath(kind), exportName)
      )
  )
  return {
    files,
    edited: files.filter((path) => stateOf(project, path) === "edited"),
    importers: importers.map(({ path }) => path),
    mentions: others
      .filter(
        ({ path, text }) =>
          path.startsWith("src/") &&
          all.some(({ kind, name }) => kind === "tool" && namesInText(text, name))
      )
      .map(({ path }) => path)
  }
}

export const planRemoval = Effect.fnUntraced(function* (
  project: Project,
  { force, kind, name }: { readonly kind: ItemKind; readonly name: string; readonly force: boolean }
): Effect.fn.Return<Removal, UserError> {
  const items = yield* readItems(project.root, kind)
  const item = yield* findItem(items, kind, name)
  const sharing = items.filter((other) => other !== item && other.file === item.file)
  const obstacle =
    sharing.length > 0
      ? `also holds ${sharing.map((other) => other.name).join(", ")}`
      : !item.file.startsWith("src/")
        ? "is not under src/"
        : undefined
  if (obstacle !== undefined) {
    return yield* new UserError({
      message: `Cannot remove the ${kind} ${item.name}: ${item.file} ${obstacle}.`,
      fix: `Delete its code and its export in ${indexPath(kind)} by hand.`
    })
  }

  const parts = kind === "table" ? yield* partsOfTable(project.root, item) : []
  const { edited, files, importers, mentions } = yield* tryFiles(`read ${project.root}`, () =>
    survey(project, item, parts)
  )
  const reasons = [
    ...(kind === "migration" ? ["the server would refuse every database that has run it"] : []),
    ...edited.map((path) => `${path} was edited, or written by hand`),
    ...importers.map((path) => `${path} imports it`)
  ]
  if (reasons.length > 0 && !force) {
    return yield* new UserError({
      message: `The ${kind} ${item.name} was not removed:\n${listed(reasons)}`,
      fix: "To remove it all the same, add --force."
    })
  }
  const plan = [
    ...files.map(Plan.remove),
    ...[item, ...parts].map((each) => removeExports(indexPath(each.kind), [each.specifier]))
  ]
  return { item, plan, importers, mentions }
})
