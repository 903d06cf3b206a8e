/** Reads the file that `add-resource --file` names. */
import { Effect, Option } from "effect"
import { Mime } from "effect/http"
import { isUtf8 } from "node:buffer"
import { readFileSync, realpathSync, statSync } from "node:fs"
import { extname, isAbsolute, resolve } from "node:path"
import { pathFrom } from "../disk.ts"
import type { ResourceFile } from "../generate/items/resource.ts"
import { secretReason } from "../kit/skills/build/secretReason.ts"
import { isIgnored, isIgnoredInProject } from "../project/process/git.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { ASSETS } from "../project/source/ownedFiles.ts"

/** In Base64 it still fits the 16 MiB that Effect allows a message. */
const MAX_MIB = 10

/** Formats that clients expect as bytes, although a small file may happen to be valid text. */
const BINARY = /^(?:image\/(?!svg)|audio\/|font\/|application\/(?:pdf|zip|wasm|octet-stream))/

/**
 * A file outside the project, or in a folder that is not committed, is copied under `assetName`.
 */
export const readResourceFile = Effect.fnUntraced(function* (
  root: string,
  typed: string,
  assetName: string
): Effect.fn.Return<ResourceFile, UserError> {
  const { bytes, real, realRoot } = yield* tryFiles(`read ${typed}`, () => {
    const stats = statSync(typed, { throwIfNoEntry: false })
    if (!stats?.isFile()) throw new Error(stats ? "it is not a file." : "there is no such file.")
    if (stats.size > MAX_MIB * 1024 * 1024)
      throw new Error(`a resource holds at most ${MAX_MIB} MiB.`)
    return {
      bytes: readFileSync(typed),
      real: realpathSync(typed),
      realRoot: realpathSync(root)
    }
  })
  const path = pathFrom(realRoot, real)
  const isBuiltOrInstalled = /^(?:dist|node_modules)\//.test(path)
  const isOutside = isBuiltOrInstalled || isAbsolute(path) || path.startsWith("../")
  const ignored = isOutside ? isIgnored(real) : isIgnoredInProject(realRoot, real)
  const reason =
    secretReason([resolve(typed), real], bytes) ??
    (!isBuiltOrInstalled && (yield* ignored) ? "git ignores it, so it may be private" : undefined)
  if (reason !== undefined) {
    return yield* new UserError({
      message: `Cannot serve ${typed}: ${reason}. It would be in the bundle that you publish, and every client could read it.`,
      fix: `If all of it may be public, copy it into ${ASSETS}/ under a plain name, and serve the copy.`
    })
  }
  // The table reads .ts as a video stream, so what the bytes show counts first.
  const isReadable = isUtf8(bytes) && !bytes.includes(0)
  const listed = Option.filter(
    Mime.getType(typed),
    (type) => !(isReadable && type.startsWith("video/"))
  )
  const mimeType = Option.getOrElse(listed, () =>
    isReadable ? "text/plain" : "application/octet-stream"
  )
  return {
    path: isOutside
      ? `${ASSETS}/${assetName}${extname(typed)
          .toLowerCase()
          .replace(/[^\w.]/g, "")}`
      : path,
    isText: isReadable && !BINARY.test(mimeType),
    mimeType,
    copy: isOutside ? bytes : undefined
  }
})
