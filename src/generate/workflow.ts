/** The GitHub workflow that checks and tests a project. */
import { existsSync } from "node:fs"
import { join } from "node:path"
import { pathFrom } from "../disk.ts"
import * as Plan from "../plan/Plan.ts"
import { unscoped } from "../project/packageName.ts"
import { type PackageManager, runScript } from "../project/process/packageManager.ts"
import type { Workspace } from "../project/process/workspace.ts"
import { render } from "./templates.ts"

interface Options {
  readonly root: string
  readonly name: string
  readonly packageManager: PackageManager
  readonly workspace?: Workspace | undefined
}

const FOLDER = ".github/workflows"

/** How a runner that has Node gets the package manager. `at` is a version, as in `@10.1.0`. */
const SET_UP: Readonly<Record<PackageManager, (at: string) => string | undefined>> = {
  npm: () => undefined,
  pnpm: (at) => `npm install --global pnpm${at}`,
  // Corepack runs the Yarn that package.json names, or else Yarn 1.
  yarn: () => "npm install --global corepack",
  bun: (at) => `npm install --global bun${at}`
}

const unusedFile = (folder: string, stem: string, count = 1): string => {
  const file = join(folder, count === 1 ? `${stem}.yml` : `${stem}-${count}.yml`)
  return existsSync(file) ? unusedFile(folder, stem, count + 1) : file
}

/** GitHub reads workflows only at the repository's root, where a workspace has its own too. */
export const workflow = ({ name, packageManager, root, workspace }: Options): Plan.Write => {
  const folderOf = (folder: string) =>
    workspace && JSON.stringify(pathFrom(workspace.repository, folder) || ".")
  const version = /^[\w.-]+$/.exec(workspace?.version ?? "")?.[0]
  const text = render("workflow/ci.yml.hbs", {
    name: workspace ? JSON.stringify(name) : "CI",
    setUp: SET_UP[packageManager](version ? `@${version}` : ""),
    install: packageManager === "npm" ? "npm ci" : `${packageManager} install --frozen-lockfile`,
    installIn: folderOf(workspace?.isMember ? workspace.root : root),
    check: runScript(packageManager, "check"),
    test: runScript(packageManager, "test"),
    folder: folderOf(root)
  })
  const file = workspace
    ? unusedFile(join(workspace.repository, FOLDER), unscoped(name))
    : join(root, FOLDER, "ci.yml")
  return Plan.write(pathFrom(root, file), text)
}
