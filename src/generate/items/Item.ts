import { Array as Arr, Effect, Option } from "effect"
import { posix } from "node:path"
import * as Plan from "../../plan/Plan.ts"
import { addExports } from "../../project/source/indexFile.ts"
import { indexPath, type ItemKind, testPath } from "../../project/source/itemKinds.ts"
import { type ExistingItem, keysOf, nameKey } from "../../project/source/items.ts"
import { UserError } from "../../UserError.ts"
import { spell } from "./names.ts"

/** An item of any kind, such as a tool, that is yet to be written. */
export interface Item {
  readonly kind: ItemKind
  /** As served. Its kebab-case names the files. */
  readonly name: string
  readonly exportName: string
  readonly uri?: string | undefined
  readonly source: string
  /** Empty for an item that other tests cover, as all of them do a migration. */
  readonly test: string
  /** Further files, which `remove` deletes with it. */
  readonly assets?: Plan.Plan | undefined
  /** What the user should know about it. */
  readonly notes?: ReadonlyArray<string> | undefined
}

export const itemPaths = (
  kind: ItemKind,
  name: string
): { readonly source: string; readonly test: string } => {
  const source = `src/${kind}s/${spell(name).kebab}.ts`
  return { source, test: testPath(source) }
}

/** How the file `source` names `path` in an import. Both start at the project's root. */
export const specifierFor = (source: string, path: string): string =>
  posix.relative(posix.dirname(source), path).replace(/^(?!\.\.\/)/, "./")

/** The files of each item, and one edit for each index. */
export const planItems = (items: ReadonlyArray<Item>): Plan.Plan => [
  ...items.flatMap((item) => {
    const { source, test } = itemPaths(item.kind, item.name)
    return [
      Plan.write(source, item.source, { track: "generated" }),
      ...(item.test === "" ? [] : [Plan.write(test, item.test, { track: "generated" })]),
      ...(item.assets ?? [])
    ]
  }),
  ...Object.values(Arr.groupBy(items, ({ kind }): string => kind)).map((group) =>
    addExports(
      indexPath(group[0].kind),
      group.map(({ exportName, kind, name }) => ({
        name: exportName,
        specifier: `./${posix.basename(itemPaths(kind, name).source)}`
      }))
    )
  )
]

const decode = Option.liftThrowable(decodeURI)

/** Templates that differ only in their variables match the same URIs. */
const uriKey = (uri: string): string =>
  Option.getOrElse(decode(uri), () => uri)
    .toLowerCase()
    .replace(/\{[^}]*\}/g, "{}")
    .replace(/\/$/, "")

/** Refuses an item whose name or URI one of `existing` has, in any spelling or letter case. */
export const requireUnused = (
  existing: ReadonlyArray<ExistingItem>,
  { exportName, kind, name, uri }: Pick<Item, "exportName" | "kind" | "name" | "uri">
): Effect.Effect<void, UserError> => {
  const wanted = [name, exportName].map(nameKey)
  const sameName = existing.find((other) => keysOf(other).some((key) => wanted.includes(key)))
  const other = sameName ?? existing.find((it) => uri && it.uri && uriKey(it.uri) === uriKey(uri))
  if (other === undefined) return Effect.void
  const what = sameName ? `name ${name}` : `URI ${uri}`
  return Effect.fail(
    new UserError({
      message: `The ${what} is already in use by the ${kind} ${other.name}, in ${other.file}.`,
      fix: `Choose another, or first run: create-effect-mcp remove ${kind} ${other.name}`
    })
  )
}
