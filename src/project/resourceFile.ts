/** Reads the file that `add-resource --file` names. */
import { Effect, Option } from "effect"
import { Mime } from "effect/http"
import { isUtf8 } from "node:buffer"
import { readFileSync, realpathSync, statSync } from "node:fs"
import { extname, isAbsolute, relative, sep } from "node:path"
import type { ResourceFile } from "../generate/items/resource.ts"
import { tryFiles } from "../plan/resolve.ts"
import { UserError } from "../UserError.ts"
import { ASSETS } from "./removal.ts"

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
  const { bytes, inProject } = yield* tryFiles(`read ${typed}`, () => {
    const stats = statSync(typed, { throwIfNoEntry: false })
    if (!stats?.isFile()) throw new Error(stats ? "it is not a file." : "there is no such file.")
    if (stats.size > MAX_MIB * 1024 * 1024)
      throw new Error(`a resource holds at most ${MAX_MIB} MiB.`)
    return {
      bytes: readFileSync(typed),
      inProject: relative(realpathSync(root), realpathSync(typed))
    }
  })
  const path = inProject.replaceAll(sep, "/")
  const isOutside = isAbsolute(inProject) || /^(?:\.\.|dist|node_modules)\//.test(path)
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
