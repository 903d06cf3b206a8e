import { Effect } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { foldersUpFrom } from "../disk.ts"
import { parseJson } from "./files/json.ts"
import { codeHash, hash, type Manifest, MANIFEST_FILE, parseManifest } from "./Manifest.ts"
import { settle } from "./process/lock.ts"
import { findWorkspace, type Workspace } from "./process/workspace.ts"

export interface Project {
  readonly root: string
  readonly manifest: Manifest
  readonly packageJson: Readonly<Record<string, unknown>>
  /** The package's name. */
  readonly name: string
  readonly workspace?: Workspace | undefined
}

/** The root of the project that `folder` is in. */
export const findRoot = (folder: string): string | undefined =>
  foldersUpFrom(resolve(folder)).find((each) => existsSync(join(each, MANIFEST_FILE)))

export const requireRoot = (folder: string): Effect.Effect<string, UserError> =>
  Effect.suspend(() => {
    const root = findRoot(folder)
    if (root !== undefined) return Effect.succeed(root)
    return Effect.fail(
      new UserError({
        message: `${resolve(folder)} is not inside a project: no ${MANIFEST_FILE} there or above.`,
        fix: "Change to the project's folder, or create one: create-effect-mcp my-server"
      })
    )
  })

const readText = (file: string) => tryFiles(`read ${file}`, () => readFileSync(file, "utf8"))

/** Opens the project that `folder` is in. */
export const openProject = Effect.fnUntraced(function* (
  folder: string = process.cwd()
): Effect.fn.Return<Project, UserError> {
  const root = yield* requireRoot(folder)
  yield* settle(root)
  const [manifestFile, packageFile] = [join(root, MANIFEST_FILE), join(root, "package.json")]
  const stored = yield* parseManifest(manifestFile, yield* readText(manifestFile))
  // The project may have been moved into a workspace, or the workspace to another package manager.
  const workspace = yield* findWorkspace(root, stored.options.packageManager)
  const { packageManager } = workspace?.isMember ? workspace : stored.options
  const manifest = { ...stored, options: { ...stored.options, packageManager } }
  const packageJson = parseJson(packageFile, yield* readText(packageFile))
  if (packageJson instanceof UserError) return yield* packageJson
  return { root, manifest, packageJson, name: String(packageJson["name"]), workspace }
})

/**
 * How a file compares with what was last written there.
 * A file that we never wrote counts as edited.
 */
export const stateOf = (
  { manifest, root }: Project,
  path: string
): "untouched" | "edited" | "missing" => {
  const file = join(root, path)
  if (!existsSync(file)) return "missing"
  const recorded = manifest.managed[path] ?? manifest.generated[path]
  const content = readFileSync(file)
  if (hash(content) === recorded) return "untouched"
  const unformatted = manifest.unformatted?.[path]
  return unformatted !== undefined && unformatted === codeHash(content.toString())
    ? "untouched"
    : "edited"
}
