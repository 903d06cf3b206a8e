import { existsSync, readFileSync, realpathSync } from "node:fs"
import { join } from "node:path"
import { foldersUpFrom } from "../../disk.ts"

/** The folder of a package that the project has installed, also where a workspace hoisted it. */
export const installedPackage = (root: string, name: string): string | undefined => {
  const folder = foldersUpFrom(root)
    .map((each) => join(each, "node_modules", name))
    .find((each) => existsSync(each))
  return folder && realpathSync(folder)
}

const packageJsonIn = (folder: string) =>
  JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))

export const installedVersion = (root: string, name: string): unknown => {
  const folder = installedPackage(root, name)
  return folder && packageJsonIn(folder).version
}

/** The script behind an installed package's command. Running it with Node needs no shell shim. */
export const installedBin = (root: string, name: string, command: string): string | undefined => {
  const folder = installedPackage(root, name)
  if (folder === undefined) return undefined
  const { bin } = packageJsonIn(folder)
  return join(folder, bin[command] ?? bin)
}
