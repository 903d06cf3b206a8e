import { dirname, join, relative } from "node:path"
import { foldersUpFrom } from "../../disk.ts"

/**
 * Each place where a package.json could belong to one of these files, if that lies outside the
 * project and is not installed. In a workspace, it says which file an import of the package means.
 */
export const siblingPackageFiles = (root: string, files: Iterable<string>): ReadonlyArray<string> =>
  [...new Set([...files].map(dirname))]
    .filter((folder) => !folder.includes("node_modules") && relative(root, folder).startsWith(".."))
    .flatMap(foldersUpFrom)
    .map((folder) => join(folder, "package.json"))
