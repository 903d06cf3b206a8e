/** What a project's index files name, read from its source without running it. */
import { Effect } from "effect"
import { existsSync } from "node:fs"
import { join, posix } from "node:path"
import { textIn } from "../../disk.ts"
import { tryFiles } from "../../tryFiles.ts"
import { UserError } from "../../UserError.ts"
import { declaredItems } from "./declarations.ts"
import { parseExports } from "./indexFile.ts"
import { indexPath, type ItemKind } from "./itemKinds.ts"

export interface ExistingItem {
  readonly kind: ItemKind
  /** As served, where its definition states it as a literal; otherwise the name of its export. */
  readonly name: string
  readonly exportName: string | undefined
  readonly uri: string | undefined
  /** For an item from the kit or a package, the name of that module. */
  readonly file: string
  /** How the index refers to the file. */
  readonly specifier: string
}

/** The file that a relative import means, with or without its extension. */
export const resolveImport = (root: string, importer: string, specifier: string): string => {
  const path = posix.join(posix.dirname(importer), specifier)
  if (path.endsWith(".ts")) return path
  const candidates = [`${path.replace(/\.js$/, "")}.ts`, posix.join(path, "index.ts")]
  return candidates.find((candidate) => existsSync(join(root, candidate))) ?? path
}

const scan = (root: string, kind: ItemKind): ReadonlyArray<ExistingItem> => {
  const index = indexPath(kind)
  return parseExports(textIn(root, index) ?? "").flatMap(({ names, origins, specifier }) => {
    const file = specifier.startsWith(".") ? resolveImport(root, index, specifier) : specifier
    const declared = declaredItems(textIn(root, file) ?? "")
    const item = (exportName: string | undefined, origin = ""): ExistingItem => {
      const { name = exportName ?? posix.parse(file).name, uri } = declared.get(origin) ?? {}
      return { kind, name, exportName, uri, file, specifier }
    }
    if (names.length > 0) return names.map((name, nth) => item(name, origins[nth]))
    return declared.size > 0
      ? [...declared.keys()].map((name) => item(name, name))
      : item(undefined)
  })
}

export const readItems = (
  root: string,
  kind: ItemKind
): Effect.Effect<ReadonlyArray<ExistingItem>, UserError> =>
  tryFiles(`read the ${kind}s of ${root}`, () => scan(root, kind))

/** The same for every spelling and letter case of a name. */
export const nameKey = (name: string): string => name.toLowerCase().replace(/[\s_.-]/g, "")

/** Every name that an item answers to. */
export const keysOf = ({ exportName, file, name }: ExistingItem): ReadonlyArray<string> =>
  [name, exportName ?? name, file.startsWith("src/") ? posix.parse(file).name : name].map(nameKey)

const MAX_SUGGESTED = 20

/**
 * The item with this name in any spelling.
 * Its served name counts before that of its export or file.
 */
export const findItem = (
  items: ReadonlyArray<ExistingItem>,
  kind: ItemKind,
  name: string
): Effect.Effect<ExistingItem, UserError> => {
  const key = nameKey(name)
  const item =
    items.find((it) => it.name === name) ??
    items.find((it) => nameKey(it.name) === key) ??
    items.find((it) => keysOf(it).includes(key))
  if (item !== undefined) return Effect.succeed(item)
  return Effect.fail(
    new UserError({
      message: `The project has no ${kind} named ${JSON.stringify(name)}.`,
      fix:
        items.length === 0
          ? `Add it with: create-effect-mcp add-${kind}`
          : items.length > MAX_SUGGESTED
            ? "See: create-effect-mcp list"
            : `It has: ${items.map((it) => it.name).join(", ")}`
    })
  )
}
