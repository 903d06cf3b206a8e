/** Writes an entry into a file that other commands, and the client itself, may be writing too. */
import { isUtf8 } from "node:buffer"
import { mkdirSync } from "node:fs"
import { basename, dirname } from "node:path"
import { Effect, Result } from "effect"
import type { JsonObject } from "../kit/internal/json.ts"
import { apply } from "../plan/apply.ts"
import type { FileChange } from "../plan/resolve.ts"
import { readIfExists } from "../disk.ts"
import { withLockFile } from "../project/process/lockFile.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { holdClientLock } from "./clientLock.ts"
import { type Action, edit } from "./edit.ts"
import { entryFor } from "./entry.ts"
import type { Connection } from "./locate.ts"
import { copiedNames } from "./variables.ts"

/** How long a client may take between reading its file and having written it. */
const SETTLE_MILLIS = 100
const ATTEMPTS = 50

export interface WriteFlags {
  readonly remove: boolean
  readonly force: boolean
  readonly dryRun: boolean
}

export interface Written {
  readonly action: Action
  readonly entry: JsonObject | undefined
  /** Absent when the file is already right. */
  readonly change?: FileChange
}

const read = (file: string) => tryFiles(`read ${file}`, () => readIfExists(file))

const plan = Effect.fnUntraced(function* (
  { file, name, wanted }: Connection,
  { force, remove }: WriteFlags,
  before: Buffer | undefined
): Effect.fn.Return<Written, UserError> {
  const entry = remove ? undefined : yield* entryFor(wanted)
  if (before && !isUtf8(before)) {
    return yield* new UserError({
      message: `${file} was left as it is: it is not UTF-8 text.`,
      fix: "Save it as UTF-8, and run the command again."
    })
  }
  const { text, ...edited } = yield* edit({
    wanted,
    file,
    name,
    entry,
    text: before?.toString() ?? "",
    force
  })
  if (edited.action === "unchanged") return edited

  // A user's file holds the secrets of other servers, which a diff would show.
  const isPrivate = wanted.scope === "user"
  const getsValue = entry !== undefined && copiedNames(wanted).length > 0
  const change = {
    path: basename(file),
    before,
    after: Buffer.from(text),
    secret: isPrivate,
    mode: isPrivate && (before === undefined || getsValue) ? 0o600 : undefined
  }
  return { ...edited, change }
})

/** Gives `undefined` when someone else wrote the file meanwhile. */
const attempt = Effect.fnUntraced(function* (connection: Connection, flags: WriteFlags) {
  const { file, wanted } = connection
  if (wanted.scope === "user" && wanted.client.locksUserFile) yield* holdClientLock(file)
  const before = yield* read(file)
  // A file that a client writes in place is empty for a moment, and then cut short.
  if (before?.length === 0) yield* Effect.sleep(SETTLE_MILLIS)
  const result = yield* plan(connection, flags, before).pipe(
    Effect.tap(({ change }) => (change ? apply(dirname(file), [change]) : Effect.void)),
    Effect.result
  )
  if (Result.isSuccess(result)) return result.success
  yield* Effect.sleep(SETTLE_MILLIS)
  const now = yield* read(file)
  return now?.toString() === before?.toString() ? yield* result.failure : undefined
}, Effect.scoped)

const writeUntilItStays = Effect.fnUntraced(function* (connection: Connection, flags: WriteFlags) {
  let first: Written | undefined
  for (let count = 0; count < ATTEMPTS; count++) {
    const written = yield* attempt(connection, flags)
    if (written === undefined) continue
    first ??= written
    if (written.change === undefined || connection.wanted.scope === "project") return first
    // A client that read its file before this write is about to undo it.
    yield* Effect.sleep(SETTLE_MILLIS)
  }
  const { file, wanted } = connection
  return yield* new UserError({
    message: `Another program keeps rewriting ${file}, so the change may not have lasted.`,
    fix: `Quit ${wanted.client.label}, and run the command again.`
  })
})

/** Adds, updates or removes the entry. */
export const write = Effect.fnUntraced(function* (
  connection: Connection,
  flags: WriteFlags
): Effect.fn.Return<Written, UserError> {
  const { file, wanted } = connection
  const before = yield* read(file)
  // With no file there may be no folder for the lock, and a refusal or a removal must not make one.
  if (flags.dryRun || before === undefined) {
    const planned = yield* plan(connection, flags, before)
    if (flags.dryRun || planned.change === undefined) return planned
    const mode = wanted.scope === "user" ? 0o700 : undefined
    yield* tryFiles(`write ${file}`, () => mkdirSync(dirname(file), { recursive: true, mode }))
  }
  return yield* withLockFile(`${file}.effect-mcp.lock`, file, writeUntilItStays(connection, flags))
})
