/** Compares three versions of each managed file: the one recorded, the one on disk, and ours. */
import { existsSync } from "node:fs"
import { join } from "node:path"
import { managedFiles } from "../generate/managed.ts"
import { diff } from "../plan/diff.ts"
import * as Plan from "../plan/Plan.ts"
import { readIfExists } from "../disk.ts"
import { lineEnd } from "../project/files/lineEnds.ts"
import { hash, type Manifest } from "../project/Manifest.ts"
import type { Project } from "../project/Project.ts"

/** A file that the user edited, and that stays as it is. */
export type KeptFile =
  | { readonly path: string; readonly ours: "unchanged" | "removed" }
  | { readonly path: string; readonly ours: "changed"; readonly diff: string }

/** Where `--force` put an edited file. */
export interface Backup {
  readonly path: string
  readonly copy: string
}

export interface FilesUpgrade {
  readonly plan: Plan.Plan
  readonly hashes: Pick<Manifest, "managed" | "kept">
  readonly kept: ReadonlyArray<KeptFile>
  readonly backups: ReadonlyArray<Backup>
}

/** Keeps a checkout's line ends, so that a diff shows only what changed. */
const withLineEndsOf = (current: Buffer, content: Plan.Content): Buffer => {
  const text = Buffer.from(content).toString()
  return Buffer.from(text.replace(/\r?\n/g, lineEnd(current.toString())))
}

const unusedCopyName = (root: string, path: string, count = 1): string => {
  const copy = count === 1 ? `${path}.orig` : `${path}.${count}.orig`
  return existsSync(join(root, copy)) ? unusedCopyName(root, path, count + 1) : copy
}

export const planFiles = ({ manifest, root }: Project, force: boolean): FilesUpgrade => {
  const ours = new Map(managedFiles(manifest.features).map(({ content, path }) => [path, content]))
  const plan: Array<Plan.Change> = []
  const kept: Array<KeptFile> = []
  const backups: Array<Backup> = []
  const managed: Record<string, string> = {}
  const offered: Record<string, string> = {}

  const take = (path: string, current: Buffer | undefined, content: Plan.Content | undefined) => {
    if (content === undefined) return plan.push(Plan.remove(path))
    managed[path] = hash(content)
    if (current === undefined) return plan.push(Plan.write(path, content))
    if (hash(current) !== hash(content))
      plan.push(Plan.write(path, withLineEndsOf(current, content), { overwrite: true }))
  }

  const keep = (path: string, current: Buffer, content: Plan.Content | undefined) => {
    // The record of an obsolete file is dropped: from now on it is the user's.
    if (content === undefined) return kept.push({ path, ours: "removed" })
    // The old hash stays, so that the file is upgraded once the edit is undone.
    const recorded = manifest.managed[path]
    if (recorded !== undefined) managed[path] = recorded
    if (hash(content) === recorded) return kept.push({ path, ours: "unchanged" })
    offered[path] = hash(content)
    const change = { path, before: current, after: withLineEndsOf(current, content) }
    kept.push({ path, ours: "changed", diff: diff(change) })
  }

  for (const path of new Set([...ours.keys(), ...Object.keys(manifest.managed)])) {
    const content = ours.get(path)
    const current = readIfExists(join(root, path))
    const known = [manifest.managed[path], content === undefined ? undefined : hash(content)]
    if (current === undefined || known.includes(hash(current))) {
      take(path, current, content)
    } else if (force) {
      const copy = unusedCopyName(root, path)
      backups.push({ path, copy })
      plan.push(Plan.write(copy, current))
      take(path, current, content)
    } else {
      keep(path, current, content)
    }
  }
  const hashes = Object.keys(offered).length > 0 ? { managed, kept: offered } : { managed }
  return { plan, hashes, kept, backups }
}
