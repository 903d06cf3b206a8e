import { basename, dirname, resolve as absolute } from "node:path"
import { Effect } from "effect"
import { apply } from "../plan/apply.ts"
import * as Plan from "../plan/Plan.ts"
import { resolve } from "../plan/resolve.ts"
import type { UserError } from "../UserError.ts"

/** Writes a file that the user named, whole or not at all, with the folders above it. */
export const save = (file: string, text: string): Effect.Effect<void, UserError> => {
  const folder = dirname(absolute(file))
  return Effect.flatMap(
    resolve(folder, [Plan.write(basename(file), text, { overwrite: true })]),
    (changes) => apply(folder, changes)
  )
}
