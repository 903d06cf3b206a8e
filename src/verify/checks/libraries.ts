/** A library that looks for its own files starts well from a bundle, and then fails in a call. */
import { existsSync, readdirSync, realpathSync } from "node:fs"
import { dirname, join, relative, resolve, sep } from "node:path"
import { textIn } from "../../disk.ts"
import {
  dependenciesOf,
  findPackage,
  type Package,
  packageAt,
  readText
} from "../../kit/build/packages.ts"
import type { Project } from "../../project/Project.ts"
import { withoutComments } from "../../project/source/sourceText.ts"
import type { Finding } from "../Report.ts"
import { finding } from "../rules.ts"

/** Each of these means the bundle's place once it is bundled, or nothing at all. */
const OWN_PLACE =
  /(?<![\w$.]|typeof )__(?:dir|file)name\b|import\.meta\.(?:dirname|filename|resolve)\b|\brequire\.resolve\(|(?:fileURLToPath\(\s*|new URL\([^()]*,\s*)import\.meta\.url/

/** The files of which some code is in a bundle. */
const bundledFiles = (root: string): ReadonlyArray<string> => {
  const dist = realpathSync(join(root, "dist"))
  const maps = readdirSync(dist, { withFileTypes: true })
    .flatMap(({ name }) =>
      name === "chunks" ? readdirSync(join(dist, name)).map((it) => join(name, it)) : name
    )
    .filter((name) => name.endsWith(".js.map"))
  return maps.flatMap((map) => {
    const { sources }: { sources: Array<string> } = JSON.parse(readText(join(dist, map)))
    return sources.map((source) => resolve(dist, dirname(map), source))
  })
}

/** The folders of a package and of all that it needs, except the packages named in `trusted`. */
const foldersOf = (library: Package, trusted: ReadonlySet<string>): ReadonlyArray<string> => {
  const all = new Map([[library.folder, library]])
  for (const each of all.values()) {
    for (const { installed, name } of dependenciesOf(each))
      if (installed && !trusted.has(name)) all.set(installed.folder, installed)
  }
  return [...all.keys()]
}

/** Looks at the owner's own `devDependencies`. One that `bundled` names is taken on trust. */
export const checkLibraries = ({ manifest, root }: Project): ReadonlyArray<Finding> => {
  const ours = Object.values(manifest.packageJson).flatMap(Object.keys)
  const trusted = new Set([...ours, ...(manifest.bundled ?? [])])
  const names = Object.keys(packageAt(root).json.devDependencies ?? {}).filter(
    (name) => !trusted.has(name)
  )
  if (names.length === 0) return []
  const files = bundledFiles(root)
  // A package that only passes on another's exports is among these, and has no code in a bundle.
  const imported = Object.keys(manifest.entries)
    .flatMap((entry): Array<string> =>
      JSON.parse(textIn(root, `dist/${entry}.inputs.json`) ?? "[]")
    )
    .map((file) => resolve(realpathSync(root), file))
  const isIn = (file: string) => (folder: string) => file.startsWith(folder + sep)
  return names.flatMap((name) => {
    const library = findPackage(root, name)
    if (!library || !imported.some((file) => isIn(file)(library.folder))) return []
    const folders = foldersOf(library, trusted)
    for (const file of files.filter((it) => folders.some(isIn(it)) && existsSync(it))) {
      const use = OWN_PLACE.exec(withoutComments(readText(file)))?.[0]
      if (use === undefined) continue
      const seen = `${name} is bundled, but ${relative(root, file)} finds files with ${use}`
      return [finding("library-needs-files", seen)]
    }
    return []
  })
}
