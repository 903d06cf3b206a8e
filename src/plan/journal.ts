/**
 * A record of the change that a command is making to a project, written before the change and
 * deleted after it. With it, the next command can undo what a killed one left half done.
 */
import { Effect, Schema } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { apply, removeEmptyFolders, temporaryFor } from "./apply.ts"
import { JOURNAL } from "./journalFolder.ts"
import { rebase, type Rebased } from "./rebase.ts"
import { type FileChange, invert } from "./resolve.ts"

const Journal = Schema.Struct({
  format: Schema.Literal(1),
  pid: Schema.Int,
  /** Whether an install has begun, so that node_modules may no longer fit the earlier files. */
  hasInstalled: Schema.Boolean,
  /** The changes that put the files back, with their bytes in base64. */
  undo: Schema.Array(
    Schema.Struct({
      path: Schema.String,
      before: Schema.optional(Schema.String),
      after: Schema.optional(Schema.String),
      mode: Schema.optional(Schema.Int)
    })
  )
})
type Journal = typeof Journal.Type

const EMPTY: Journal = { format: 1, pid: process.pid, hasInstalled: false, undo: [] }

const fromBase64 = (text: string | undefined): Buffer | undefined =>
  text === undefined ? undefined : Buffer.from(text, "base64")

const fileOf = (root: string): string => join(root, JOURNAL, "undo.json")

const read = (root: string): Journal => {
  if (!fs.existsSync(fileOf(root))) return EMPTY
  const text = fs.readFileSync(fileOf(root), "utf8")
  try {
    return Schema.decodeUnknownSync(Schema.fromJsonString(Journal))(text)
  } catch {
    throw new UserError({
      message: `An earlier command did not finish, and its record in ${JOURNAL} cannot be read.`,
      fix: `Check the project with git status, then delete ${join(root, JOURNAL)}`
    })
  }
}

/** Adds to the journal. It may hold `.env`, so it is private and git ignores it. */
export const record = (
  root: string,
  changes: ReadonlyArray<FileChange>,
  options: { readonly hasInstalled?: true } = {}
): Effect.Effect<void, UserError> =>
  tryFiles("write, so nothing was changed", () => {
    const journal = read(root)
    const undo = changes.map(invert).map(({ after, before, path }) => ({
      path,
      before: before?.toString("base64"),
      after: after?.toString("base64"),
      mode: after && fs.statSync(join(root, path), { throwIfNoEntry: false })?.mode
    }))
    const text = JSON.stringify({
      ...journal,
      ...options,
      undo: [...undo.toReversed(), ...journal.undo]
    } satisfies Journal)
    fs.mkdirSync(join(root, JOURNAL), { recursive: true, mode: 0o700 })
    fs.writeFileSync(join(root, JOURNAL, ".gitignore"), "*\n")
    fs.writeFileSync(temporaryFor(fileOf(root)), text)
    fs.renameSync(temporaryFor(fileOf(root)), fileOf(root))
  })

/** Ends the change, whether it stays or has been undone. */
export const close = (root: string): Effect.Effect<void, UserError> =>
  tryFiles(`delete ${join(root, JOURNAL)}`, () => {
    fs.rmSync(fileOf(root), { force: true })
    fs.rmSync(join(root, JOURNAL), { recursive: true, force: true })
  })

export interface Undone extends Rebased {
  readonly hasInstalled: boolean
}

/** Puts the files back, except for what others wrote meanwhile. It is safe to repeat. */
export const undo = Effect.fnUntraced(function* (
  root: string
): Effect.fn.Return<Undone, UserError> {
  const journal = yield* tryFiles(`read ${fileOf(root)}`, () => read(root))
  const wanted = journal.undo.map(({ after, before, mode, path }) => ({
    path,
    before: fromBase64(before),
    after: fromBase64(after),
    mode
  }))
  const rebased = yield* tryFiles(`read ${root}`, () => rebase(root, wanted))
  yield* apply(root, rebased.changes)
  yield* tryFiles(`tidy ${root}`, () => {
    for (const { path } of wanted)
      fs.rmSync(temporaryFor(join(root, path), journal.pid), { force: true })
    removeEmptyFolders(root, wanted)
  })
  return { ...rebased, hasInstalled: journal.hasInstalled }
}, Effect.uninterruptible)

/** `apply` for a project, whose lock the caller holds: all or nothing even across a kill. */
export const applyToProject = (
  root: string,
  changes: ReadonlyArray<FileChange>
): Effect.Effect<void, UserError> =>
  changes.length === 0
    ? Effect.void
    : record(root, changes).pipe(
        Effect.andThen(apply(root, changes)),
        Effect.ensuring(Effect.ignore(close(root))),
        Effect.uninterruptible
      )
