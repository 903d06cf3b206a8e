/** What a new project must respect in the workspace around it. */
import { Effect } from "effect"
import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import * as Plan from "../plan/Plan.ts"
import { foldersUpFrom, pathFrom, readIfExists } from "../disk.ts"
import { detectPackageManager, type PackageManager } from "../project/process/packageManager.ts"
import {
  findWorkspace,
  PNPM_WORKSPACE,
  readYaml,
  type Workspace
} from "../project/process/workspace.ts"
import { notice } from "../Steps.ts"
import { UserError } from "../UserError.ts"

/** Yarn 2 and later write no node_modules unless they are told to. */
const usesPlugAndPlay = Effect.fnUntraced(function* ({ root, version }: Workspace) {
  const isModern = version
    ? !version.startsWith("1.")
    : readIfExists(join(root, "yarn.lock"))?.includes("__metadata:")
  if (!isModern) return false
  const files = foldersUpFrom(root).map((folder) => join(folder, ".yarnrc.yml"))
  const settings = yield* Effect.forEach(files.filter(existsSync), readYaml)
  const linker =
    process.env["YARN_NODE_LINKER"] ?? settings.find((each) => "nodeLinker" in each)?.["nodeLinker"]
  return (linker ?? "pnp") === "pnp"
})

/** The workspace around `root`, if any, and the package manager that the project gets. */
export const joinWorkspace = Effect.fnUntraced(function* (
  root: string,
  asked: PackageManager | undefined
): Effect.fn.Return<{ workspace?: Workspace; packageManager: PackageManager }, UserError> {
  const usual = asked ?? detectPackageManager()
  const workspace = yield* findWorkspace(root, usual)
  if (workspace === undefined) return { packageManager: usual }
  const { file, isMember, packageManager } = workspace
  if (!isMember) {
    yield* notice(
      `${file} does not list ${pathFrom(dirname(file), root)}, so the project gets a lock file of its own. To make it a part of the workspace, create it in a folder that is listed there.`
    )
    return { workspace, packageManager: asked ?? packageManager }
  }
  if (asked !== undefined && asked !== packageManager) {
    return yield* new UserError({
      message: `Nothing was written, because ${root} is in a workspace that uses ${packageManager}, and not ${asked}.`,
      fix: "Leave --pm out, or choose a folder outside the workspace."
    })
  }
  if (packageManager === "yarn" && (yield* usesPlugAndPlay(workspace))) {
    return yield* new UserError({
      message: `Nothing was written, because the workspace in ${workspace.root} uses Yarn's Plug'n'Play, and a project needs node_modules.`,
      fix: 'Add "nodeLinker: node-modules" to its .yarnrc.yml, or choose a folder that the workspace does not list.'
    })
  }
  return { workspace, packageManager }
})

/** Tells the package manager that a project which the workspace does not list is its own root. */
export const standApart = (packageManager: PackageManager): Plan.Plan =>
  packageManager === "pnpm"
    ? [
        Plan.write(
          PNPM_WORKSPACE,
          "# Keeps this project out of the workspace above it.\npackages: []\n"
        )
      ]
    : packageManager === "yarn"
      ? [Plan.write("yarn.lock", "")]
      : []
