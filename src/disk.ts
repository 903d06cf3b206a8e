import { Effect, type Scope } from "effect"
import { existsSync, mkdtempSync, readFileSync } from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { tryFiles } from "./tryFiles.ts"
import type { UserError } from "./UserError.ts"

export const readIfExists = (file: string): Buffer | undefined =>
  existsSync(file) ? readFileSync(file) : undefined

/** A folder and each one above it, nearest first. */
export const foldersUpFrom = (folder: string): ReadonlyArray<string> =>
  dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))]

/** A temporary folder, which is removed when the scope closes. */
export const emptyFolder: Effect.Effect<string, UserError, Scope.Scope> = Effect.acquireRelease(
  tryFiles("make a temporary folder", () => mkdtempSync(join(tmpdir(), "effect-mcp-"))),
  (folder) =>
    Effect.ignore(
      Effect.tryPromise(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }))
    )
)
