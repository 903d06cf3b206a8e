import { Effect, Stream } from "effect"
import * as Tar from "effect/encoding/Tar"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { gzipSync } from "node:zlib"
import { emptyFolder } from "../disk.ts"
import { SERVER_ENTRY } from "../project/Manifest.ts"
import { unscoped } from "../project/packageName.ts"
import { run } from "../project/process/run.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import type { Files } from "./contents.ts"
import type { Metadata } from "./metadata.ts"
import type { CarriedFile } from "./nodeModules.ts"
import { type Expected, probeInstalled } from "./proof.ts"

/** The time that npm gives every file. Tools that zip an installation refuse one before 1980. */
const FILE_TIME = new Date("1985-10-26T08:15:00Z")

/** The command that `npx NAME` picks: the only file, or the one named after the package. */
export const serverBin = ({ bin, name }: Metadata): Effect.Effect<string, UserError> => {
  const [first = ""] = Object.keys(bin)
  const command = new Set(Object.values(bin)).size === 1 ? first : unscoped(name)
  if (bin[command] === SERVER_ENTRY) return Effect.succeed(command)
  return Effect.fail(
    new UserError({
      message: `npx ${name} would not start the server.`,
      fix: `Under "bin" in package.json, set "${unscoped(name)}": "${SERVER_ENTRY}"`
    })
  )
}

/** Times and owners are fixed, so the same files give the same tarball. */
export const makeTarball = Effect.fnUntraced(function* (
  files: Files,
  { bin }: Metadata,
  carried: ReadonlyArray<CarriedFile>
): Effect.fn.Return<Buffer, UserError> {
  const commands = Object.values(bin)
  const absent = commands.find((path) => !files.has(path))
  if (absent !== undefined) {
    return yield* new UserError({
      message: `"bin" in package.json names ${absent}, which is not in the package.`,
      fix: "Correct the path, or remove that command."
    })
  }
  const own = [...files].map(([path, content]) => ({
    path,
    content,
    mode: commands.includes(path) ? 0o755 : 0o644
  }))
  const entries = [...own, ...carried].map(({ content, mode, path }) =>
    Tar.file(`package/${path}`, content, { mode, mtime: FILE_TIME })
  )
  const chunks = yield* Stream.fromIterable(entries).pipe(
    Stream.pipeThroughChannel(Tar.encode()),
    Stream.runCollect,
    Effect.orDie
  )
  return gzipSync(Buffer.concat(chunks))
})

/** Installs the tarball in an empty folder, and probes the server through its link in `.bin`. */
export const proveTarball = Effect.fnUntraced(function* (
  tarball: Buffer,
  metadata: Metadata,
  expected: Expected
) {
  const folder = yield* emptyFolder
  const file = join(folder, `${metadata.fileStem}.tgz`)
  yield* tryFiles(`write ${file}`, () => writeFileSync(file, tarball))
  const quickly = ["--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier"]
  yield* run(
    { command: "npm", args: ["install", "--prefix", folder, ...quickly, file], cwd: folder },
    {
      message: "The npm tarball does not install.",
      fix: 'Check "dependencies" and the install scripts in package.json.'
    }
  )
  const link = join(folder, "node_modules", ".bin", yield* serverBin(metadata))
  yield* probeInstalled("npm tarball", { command: link }, expected)
}, Effect.scoped)
