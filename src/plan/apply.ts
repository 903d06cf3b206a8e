import type { Effect } from "effect"
import * as fs from "node:fs"
import { dirname, join, posix } from "node:path"
import { readIfExists } from "../disk.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { type FileChange, isSame } from "./resolve.ts"

export const temporaryFor = (file: string, pid: number = process.pid): string =>
  `${file}.${pid}.tmp`

const requireUnchanged = (file: string, before: Buffer): void => {
  if (isSame(readIfExists(file), before)) return
  throw new UserError({
    message: `Nothing was changed, because another program changed ${file} meanwhile.`,
    fix: "Run the command again."
  })
}

/** Through a rename, so that a full disk or a crash cannot leave the user's file cut short. */
const replace = (link: string, content: Buffer, mode?: number, before?: Buffer): void => {
  const file = fs.realpathSync(link)
  const temporary = temporaryFor(file)
  try {
    fs.writeFileSync(temporary, content, { mode: 0o600 })
    fs.chmodSync(temporary, mode ?? fs.statSync(file).mode)
    // Checked again at the last moment, for a file that a running client writes often.
    if (before) requireUnchanged(link, before)
    fs.renameSync(temporary, file)
  } finally {
    fs.rmSync(temporary, { force: true })
  }
}

const createFolder = (folder: string, undo: Array<() => void>): void => {
  const firstNew = fs.mkdirSync(folder, { recursive: true })
  if (firstNew) undo.push(() => fs.rmSync(firstNew, { recursive: true }))
}

const create = (
  file: string,
  content: Buffer,
  mode: number | undefined,
  undo: Array<() => void>
): void => {
  // "wx" refuses a file that appeared after the plan was resolved.
  const descriptor = fs.openSync(file, "wx", mode)
  undo.push(() => fs.rmSync(file))
  try {
    fs.writeFileSync(descriptor, content)
  } finally {
    fs.closeSync(descriptor)
  }
}

/**
 * Makes all of the changes, or none. It is synchronous on purpose: Ctrl-C is then handled before
 * or after it, never in the middle.
 */
export const apply = (
  root: string,
  changes: ReadonlyArray<FileChange>
): Effect.Effect<void, UserError> =>
  tryFiles("write, so nothing was changed", () => {
    const undo: Array<() => void> = []
    const folders = new Set<string>()
    try {
      for (const { after, before, mode, path } of changes) {
        const file = join(root, path)
        if (before === undefined) {
          if (after === undefined) continue
          const folder = dirname(file)
          if (!folders.has(folder)) createFolder(folder, undo)
          folders.add(folder)
          create(file, after, mode, undo)
          continue
        }
        requireUnchanged(file, before)
        if (after === undefined) {
          const { mode } = fs.statSync(file)
          fs.rmSync(file)
          undo.push(() => fs.writeFileSync(file, before, { mode }))
        } else {
          replace(file, after, mode, before)
          undo.push(() => replace(file, before))
        }
      }
    } catch (error) {
      for (const step of undo.toReversed()) step()
      throw error
    }
  })

const removeEmptyParents = (root: string, path: string): void => {
  const parent = posix.dirname(path)
  const folder = join(root, parent)
  if (parent === ".") return
  if (fs.existsSync(folder)) {
    if (fs.lstatSync(folder).isSymbolicLink() || fs.readdirSync(folder).length > 0) return
    fs.rmdirSync(folder)
  }
  removeEmptyParents(root, parent)
}

/** Removes the folders that the deletions among `changes` have left empty. */
export const removeEmptyFolders = (root: string, changes: ReadonlyArray<FileChange>): void => {
  for (const { after, path } of changes) if (after === undefined) removeEmptyParents(root, path)
}
