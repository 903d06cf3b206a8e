import { existsSync, readFileSync, realpathSync } from "node:fs"
import { dirname, join } from "node:path"

/** The folder of a package that the project has installed, also where a workspace hoisted it. */
export const installedPackage = (root: string, name: string): string | undefined => {
  const folder = join(root, "node_modules", name)
  if (existsSync(folder)) return realpathSync(folder)
  return dirname(root) === root ? undefined : installedPackage(dirname(root), name)
}

/** The script behind an installed package's command. Running it with Node needs no shell shim. */
export const installedBin = (root: string, name: string, command: string): string | undefined => {
  const folder = installedPackage(root, name)
  if (folder === undefined) return undefined
  const { bin } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))
  return join(folder, bin[command] ?? bin)
}
