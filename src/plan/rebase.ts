import { isUtf8 } from "node:buffer"
import { join } from "node:path"
import { readIfExists } from "../disk.ts"
import { merge } from "./merge.ts"
import { type FileChange, isSame } from "./resolve.ts"

export interface Rebased {
  readonly changes: ReadonlyArray<FileChange>
  /** The files that someone else has changed since, in which that work stays. */
  readonly edited: ReadonlyArray<string>
  /** Those of them that stay exactly as they are, because both changed the same lines. */
  readonly conflicts: ReadonlyArray<string>
}

/** A new file is written in place, so a kill can leave only its beginning. */
const isCutShort = ({ after, before }: FileChange, current: Buffer | undefined): boolean => {
  const whole = before && after ? undefined : (before ?? after)
  return current !== undefined && isSame(current, whole?.subarray(0, current.length))
}

const mergeFiles = (base?: Buffer, ours?: Buffer, theirs?: Buffer): Buffer | undefined => {
  if (!base || !ours || !theirs || ![base, ours, theirs].every((it) => isUtf8(it))) return undefined
  const merged = merge(base.toString(), ours.toString(), theirs.toString())
  return merged === undefined ? undefined : Buffer.from(merged)
}

/** Fits changes that were worked out earlier to the files as they are now, losing no one's edit. */
export const rebase = (root: string, planned: ReadonlyArray<FileChange>): Rebased => {
  const changes: Array<FileChange> = []
  const edited: Array<string> = []
  const conflicts: Array<string> = []
  for (const change of planned) {
    const { after, before, path } = change
    const current = readIfExists(join(root, path))
    if (isSame(current, after)) continue
    if (isSame(current, before) || isCutShort(change, current)) {
      changes.push({ ...change, before: current })
      continue
    }
    edited.push(path)
    const merged = mergeFiles(before, after, current)
    if (merged === undefined) conflicts.push(path)
    else changes.push({ ...change, before: current, after: merged })
  }
  // The backup of a file that could not be put back is the only copy of its earlier text.
  const isBackup = ({ path }: FileChange) =>
    path.endsWith(".orig") && conflicts.some((kept) => path.startsWith(`${kept}.`))
  return { changes: changes.filter((it) => it.after || !isBackup(it)), edited, conflicts }
}
