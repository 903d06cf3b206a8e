/** The pnpm, npm, Yarn or Bun workspace around a project. */
import { Effect, Glob, Predicate } from "effect"
import { existsSync } from "node:fs"
import { dirname, join, posix } from "node:path"
import { foldersUpFrom, pathFrom, readIfExists } from "../../disk.ts"
import { list, record } from "../../kit/internal/json.ts"
import { UserError } from "../../UserError.ts"
import { parseJson } from "../files/json.ts"
import { LOCK_FILES, PACKAGE_MANAGERS, type PackageManager } from "./packageManager.ts"

export const PNPM_WORKSPACE = "pnpm-workspace.yaml"

export interface Workspace {
  readonly root: string
  /** The file that lists its packages. */
  readonly file: string
  readonly packageManager: PackageManager
  /** The version that its package.json asks for, if any. */
  readonly version: string | undefined
  /** Whether that list takes in the project. */
  readonly isMember: boolean
  /** The root of the git repository, or else of the workspace. */
  readonly repository: string
}

const has = (folder: string, name: string): boolean => existsSync(join(folder, name))

const packageJsonIn = (folder: string): Readonly<Record<string, unknown>> => {
  const json = parseJson("", readIfExists(join(folder, "package.json"))?.toString() ?? "{}")
  return json instanceof UserError ? {} : json
}

export const readYaml = (
  file: string
): Effect.Effect<Readonly<Record<string, unknown>>, UserError> =>
  Effect.tryPromise({
    try: async () => record((await import("yaml")).parse(readIfExists(file)?.toString() ?? "")),
    catch: (error) => new UserError({ message: `${file} cannot be read. ${error}` })
  })

const isListed = (patterns: ReadonlyArray<string>, path: string): boolean => {
  const matches = (pattern: string) =>
    Glob.match(Glob.make(posix.join(pattern, "package.json")), `${path}/package.json`)
  return (
    patterns.some(matches) && !patterns.some((each) => each[0] === "!" && matches(each.slice(1)))
  )
}

/** Files that show a package manager before its first install. */
const SETTINGS: Partial<Record<PackageManager, ReadonlyArray<string>>> = {
  yarn: [".yarnrc.yml", ".yarnrc"],
  bun: ["bunfig.toml"]
}

/** npm's lock file counts last, since a stray `npm install` leaves one in any workspace. */
const managerAt = (
  root: string,
  declared: string | undefined,
  usual: PackageManager
): PackageManager => {
  if (has(root, PNPM_WORKSPACE)) return "pnpm"
  const others = PACKAGE_MANAGERS.toReversed().filter((name) => name !== "pnpm")
  return (
    others.find((name) => name === declared) ??
    others.find((name) => LOCK_FILES[name].some((file) => has(root, file))) ??
    others.find((name) => SETTINGS[name]?.some((file) => has(root, file))) ??
    // pnpm does not read "workspaces" in package.json.
    (usual === "pnpm" ? "npm" : usual)
  )
}

/** The nearest workspace above a project's folder, within the same repository. */
export const findWorkspace = Effect.fnUntraced(function* (
  project: string,
  /** The package manager to assume where the workspace shows none. */
  usual: PackageManager
): Effect.fn.Return<Workspace | undefined, UserError> {
  const repository = foldersUpFrom(project).find((folder) => has(folder, ".git"))
  const root = foldersUpFrom(dirname(project))
    .filter((folder) => folder.length >= (repository?.length ?? 0))
    .find((folder) => has(folder, PNPM_WORKSPACE) || "workspaces" in packageJsonIn(folder))
  if (root === undefined) return undefined

  const { packageManager: pinned, workspaces } = packageJsonIn(root)
  const [declared, version] = Predicate.isString(pinned) ? pinned.split(/[@+]/) : []
  const packageManager = managerAt(root, declared, usual)
  const file = join(root, packageManager === "pnpm" ? PNPM_WORKSPACE : "package.json")
  const listed = packageManager === "pnpm" ? yield* readYaml(file) : workspaces
  const patterns = list(Array.isArray(listed) ? listed : record(listed)["packages"]).map(String)
  return {
    root,
    file,
    packageManager,
    version: declared === packageManager ? version : undefined,
    isMember: isListed(patterns, pathFrom(root, project)) && !has(project, PNPM_WORKSPACE),
    repository: repository ?? root
  }
})
