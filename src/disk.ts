import { Effect, type Scope } from "effect"
import { existsSync, mkdtempSync, readFileSync, statSync } from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { dirname, join, relative, sep } from "node:path"
import { tryFiles } from "./tryFiles.ts"
import type { UserError } from "./UserError.ts"

export const readIfExists = (file: string): Buffer | undefined =>
  existsSync(file) ? readFileSync(file) : undefined

/** The text of a file under `root`, or `undefined` where there is no file. */
export const textIn = (root: string, path: string): string | undefined =>
  statSync(join(root, path), { throwIfNoEntry: false })?.isFile()
    ? readFileSync(join(root, path), "utf8")
    : undefined

/** The way from one folder to another, with forward slashes on every system. */
export const pathFrom = (from: string, to: string): string =>
  relative(from, to).replaceAll(sep, "/")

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
