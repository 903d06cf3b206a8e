import { Effect } from "effect"
import { existsSync } from "node:fs"
import { join, relative } from "node:path"
import { type FileChange, isSame } from "../plan/resolve.ts"
import { foldersUpFrom, readIfExists } from "../disk.ts"
import { installedPackage, installedVersion } from "../project/process/installed.ts"
import { LOCK_FILES } from "../project/process/packageManager.ts"
import type { Project } from "../project/Project.ts"
import { tryFiles } from "../tryFiles.ts"
import type { Upgrade } from "./plan.ts"

/** From the project's root. In a workspace the lock file is above it. */
const lockFilePaths = ({ manifest, root }: Project): ReadonlyArray<string> => {
  const names = LOCK_FILES[manifest.options.packageManager]
  const nearest = foldersUpFrom(root)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((file) => existsSync(file))
  return [...new Set([...names, ...(nearest === undefined ? [] : [relative(root, nearest)])])]
}

/** Notes the lock files as they are now, and gives the effect that tells how they have changed. */
export const watchLockFiles = Effect.fnUntraced(function* (project: Project) {
  const paths = lockFilePaths(project)
  const read = tryFiles("read the lock file", () =>
    paths.map((path) => readIfExists(join(project.root, path)))
  )
  const earlier = yield* read
  return Effect.map(read, (now): ReadonlyArray<FileChange> =>
    paths
      .map((path, index) => ({ path, before: earlier[index], after: now[index] }))
      .filter(({ after, before }) => !isSame(before, after))
  )
})

/** Whether a dependency changed, or one of ours is not installed as package.json asks. */
export const needsInstall = ({ packageJson, root }: Project, { entries }: Upgrade): boolean => {
  if (entries.updated.some(({ section }) => /dependencies$/i.test(section))) return true
  const asked: Record<string, unknown> = Object.assign(
    {},
    packageJson["devDependencies"],
    packageJson["dependencies"]
  )
  return Object.entries(entries.record["devDependencies"] ?? {}).some(([name, version]) =>
    asked[name] === version
      ? installedVersion(root, name) !== version
      : name in asked && installedPackage(root, name) === undefined
  )
}
