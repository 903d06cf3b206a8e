import type { Effect } from "effect"
import { lstatSync, readFileSync, statSync } from "node:fs"
import { join, posix } from "node:path"
import { tryFiles } from "../tryFiles.ts"
import { listed, UserError } from "../UserError.ts"
import type { Plan } from "./Plan.ts"

/** One file before and after a plan; `undefined` where it does not exist. */
export interface FileChange {
  readonly path: string
  readonly before: Buffer | undefined
  readonly after: Buffer | undefined
  readonly mode?: number | undefined
  readonly secret?: boolean | undefined
}

/** The change that takes this one back. */
export const invert = (change: FileChange): FileChange => ({
  path: change.path,
  before: change.after,
  after: change.before
})

export const isSame = (a: Buffer | undefined, b: Buffer | undefined): boolean =>
  a && b ? a.equals(b) : a === b

/** The file or link that stands where `path` needs a folder. */
const blockedFolder = (root: string, path: string): string | undefined => {
  const parent = posix.dirname(path)
  if (parent === ".") return undefined
  const above = blockedFolder(root, parent)
  if (above !== undefined || !exists(join(root, parent))) return above
  return statSync(join(root, parent), { throwIfNoEntry: false })?.isDirectory() ? undefined : parent
}

/** Unlike `existsSync`, true for a link that leads nowhere. */
const exists = (file: string): boolean => lstatSync(file, { throwIfNoEntry: false }) !== undefined

/** What stands in the way of the plan's new files. */
export const collisionsOf = (root: string, plan: Plan): ReadonlyArray<string> => {
  // A large import writes thousands of files to a few folders.
  const blocks = new Map<string, string | undefined>()
  const found = plan.flatMap((change) => {
    if (change._tag !== "Write") return []
    const folder = posix.dirname(change.path)
    if (!blocks.has(folder)) blocks.set(folder, blockedFolder(root, change.path))
    const blocked = blocks.get(folder)
    if (blocked !== undefined) return blocked
    return !change.overwrite && exists(join(root, change.path)) ? change.path : []
  })
  return [...new Set(found)]
}

export const collision = (
  root: string,
  paths: ReadonlyArray<string>,
  otherwise = "and run the command again"
): UserError =>
  new UserError({
    message: `Nothing was written, because ${root} already holds:\n${listed(paths)}`,
    fix: `Move ${paths.length === 1 ? "it" : "them"} away, ${otherwise}.`
  })

/** Reads what the plan touches, and works out each file's new content. It writes nothing. */
export const resolve = (
  root: string,
  plan: Plan
): Effect.Effect<ReadonlyArray<FileChange>, UserError> =>
  tryFiles(`read ${root}`, () => {
    const collisions = collisionsOf(root, plan)
    if (collisions.length > 0) throw collision(root, collisions)

    const files = new Map<string, FileChange>()
    for (const change of plan) {
      const { path } = change
      const earlier = files.get(path)
      const file = join(root, path)
      // There was no collision, so a file that may not be overwritten is new.
      const isNew = (change._tag === "Write" && !change.overwrite) || !exists(file)
      const before = earlier ? earlier.before : isNew ? undefined : readFileSync(file)
      if (change._tag === "Delete") {
        files.set(path, { path, before, after: undefined })
        continue
      }
      const current = earlier ? earlier.after : before
      const content = change._tag === "Write" ? change.content : change.edit(current?.toString())
      if (content instanceof UserError) throw content
      const edit = change._tag === "Edit" ? change : undefined
      files.set(path, {
        path,
        before,
        after: Buffer.from(content),
        mode: edit?.mode ?? earlier?.mode,
        secret: earlier?.secret || edit?.secret
      })
    }
    return [...files.values()].filter(({ after, before }) => !isSame(before, after))
  })
