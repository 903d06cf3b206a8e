import { Effect } from "effect"
import { statSync } from "node:fs"
import { basename, dirname, resolve as absolute } from "node:path"
import { apply } from "../plan/apply.ts"
import * as Plan from "../plan/Plan.ts"
import { resolve } from "../plan/resolve.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"

/** Writes a file that the user named, whole or not at all, with the folders above it. */
export const save = Effect.fnUntraced(function* (
  file: string,
  text: string
): Effect.fn.Return<void, UserError> {
  const existing = yield* tryFiles(`read ${file}`, () => statSync(file, { throwIfNoEntry: false }))
  // The write is a rename, which would replace a device or a pipe.
  if (existing?.isFile() === false) {
    return yield* new UserError({
      message: `${file} is not a regular file.`,
      fix: "Name a file to write."
    })
  }
  const folder = dirname(absolute(file))
  yield* apply(
    folder,
    yield* resolve(folder, [Plan.write(basename(file), text, { overwrite: true })])
  )
})
