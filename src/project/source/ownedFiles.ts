/** The files that belong to an item besides its source and its test. */
import { existsSync, readdirSync } from "node:fs"
import { join, posix } from "node:path"
import { textIn } from "../../disk.ts"
import { codeFiles, importsOf } from "./importers.ts"
import { testPath } from "./itemKinds.ts"
import type { ExistingItem } from "./items.ts"

/** Where `add-resource --file` copies a file from outside the project. */
export const ASSETS = "assets"
export const VIEWS = "src/views"
export const SKILLS = "skills"

const filesIn = (root: string, folder: string): ReadonlyArray<string> =>
  readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(folder, entry.name)
    return entry.isDirectory() ? filesIn(root, path) : path
  })

const CSS_REFERENCE = /(?:url\(|@import)\s*["']?(?=\.)([^"')]+)/g

const importsAt = (root: string, path: string): ReadonlyArray<string> => {
  const text = textIn(root, path) ?? ""
  return path.endsWith(".css")
    ? [...text.matchAll(CSS_REFERENCE)].map(([, to = ""]) => posix.join(posix.dirname(path), to))
    : importsOf(root, path, text)
}

/** The folder that a skill serves. */
export const skillFolder = (root: string, { file, kind }: ExistingItem): string | undefined =>
  kind === "skill"
    ? importsAt(root, file).find((path) => existsSync(join(root, path, "SKILL.md")))
    : undefined

/** Every file of a skill's folder. */
export const skillFiles = (root: string, item: ExistingItem): ReadonlyArray<string> => {
  const folder = skillFolder(root, item)
  return folder === undefined ? [] : filesIn(root, folder)
}

/** What these files import from the folder of views, directly or not. */
const viewsFrom = (root: string, files: ReadonlyArray<string>): ReadonlyArray<string> => {
  const found = new Set(files)
  // A Set's loop also visits what is added during it.
  for (const path of found)
    for (const each of importsAt(root, path)) if (each.startsWith(`${VIEWS}/`)) found.add(each)
  return [...found].slice(files.length)
}

/** An app's view, with the files that it uses. */
export const viewFiles = (root: string, { file, kind }: ExistingItem): ReadonlyArray<string> =>
  kind === "app" ? viewsFrom(root, [file]) : []

/** Those of `viewFiles` that no other code leads to. */
export const unsharedViewFiles = (root: string, app: ExistingItem): ReadonlyArray<string> => {
  const own = viewFiles(root, app)
  if (own.length === 0) return own
  const others = codeFiles(root).filter(
    (path) => ![app.file, testPath(app.file), ...own].includes(path)
  )
  const shared = viewsFrom(root, others)
  return own.filter((path) => !shared.includes(path))
}
