import { Record } from "effect"
import { record } from "../kit/internal/json.ts"
import * as Plan from "../plan/Plan.ts"
import { parseJson, printJson } from "../project/files/json.ts"
import { lineEnd } from "../project/files/lineEnds.ts"
import type { Project } from "../project/Project.ts"
import { UserError } from "../UserError.ts"
import { packages } from "../../package-lock.json" with { type: "json" }

type Names = Readonly<Record<string, unknown>>

interface Entry {
  readonly dependencies?: Names
  readonly optionalDependencies?: Names
  readonly peerDependencies?: Names
  readonly peerDependenciesMeta?: Readonly<Record<string, { readonly optional?: boolean }>>
}

const OURS: Readonly<Record<string, Entry & Names>> = packages

/** Where Node finds `name` from the package at `from`. */
const locate = (from: string, name: string): string => {
  const path = `${from}${from === "" ? "" : "/"}node_modules/${name}`
  if (path in OURS || from === "") return path
  return locate(from.slice(0, Math.max(0, from.lastIndexOf("/node_modules/"))), name)
}

const needsOf = (entry: Entry = {}): ReadonlyArray<string> => [
  ...Object.keys({ ...entry.dependencies, ...entry.optionalDependencies }),
  ...Object.keys(entry.peerDependencies ?? {}).filter(
    (name) => !entry.peerDependenciesMeta?.[name]?.optional
  )
]

/** In the order that npm writes, so that its next install changes nothing. */
const sorted = (names: Names): Names =>
  Object.fromEntries(Object.entries(names).sort(([a], [b]) => a.localeCompare(b, "en")))

/** Our entries for these packages, and for all that they need. */
const entriesFor = (names: Names): Names => {
  const paths = new Set(Object.keys(names).map((name) => locate("", name)))
  // A Set's loop also visits what is added during it.
  for (const path of paths) for (const name of needsOf(OURS[path])) paths.add(locate(path, name))
  return Record.filter(OURS, (_, path) => paths.has(path))
}

/**
 * An npm lock file, cut from this package's own. The project gets the very packages that the kit
 * is tested with, down to the indirect ones, and npm has nothing to resolve.
 */
export const lockFile = ({ manifest, packageJson }: Project): Plan.Write => {
  const { bin, engines, name, version } = packageJson
  const devDependencies = sorted(manifest.packageJson["devDependencies"] ?? {})
  const root = { name, version, bin, devDependencies, engines }
  const lock = {
    name,
    version,
    lockfileVersion: 3,
    requires: true,
    packages: { "": root, ...entriesFor(devDependencies) }
  }
  return Plan.write("package-lock.json", printJson(lock))
}

/** Adds a feature's packages to the project's npm lock file, except those that it has. */
export const addToLockFile = (wanted: Names): Plan.Edit =>
  Plan.edit("package-lock.json", (text = "") => {
    const lock = parseJson("package-lock.json", text)
    if (lock instanceof UserError) return lock
    const theirs = record(lock["packages"])
    const added = Record.filter(wanted, (_, name) => !(locate("", name) in theirs))
    const root = record(theirs[""])
    const devDependencies = sorted({ ...added, ...record(root["devDependencies"]) })
    const all = sorted({ ...entriesFor(added), ...theirs, "": { ...root, devDependencies } })
    return printJson({ ...lock, packages: all }).replaceAll("\n", lineEnd(text))
  })
