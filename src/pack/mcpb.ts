import { getMcpConfigForManifest, MANIFEST_SCHEMAS } from "@anthropic-ai/mcpb/browser"
import { Effect, Stream } from "effect"
import * as Zip from "effect/encoding/Zip"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { dirname, join, sep } from "node:path"
import { emptyFolder } from "../disk.ts"
import { printJson } from "../project/files/json.ts"
import type { Manifest } from "../project/Manifest.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import type { Files } from "./contents.ts"
import type { CarriedFile } from "./nodeModules.ts"
import { type Expected, probeInstalled } from "./proof.ts"

const MANIFEST = "manifest.json"

/** The build names an entry's files `dist/NAME.js` and `dist/chunks/NAME-*`. */
const belongsToAnotherEntry = (path: string, entries: Manifest["entries"]): boolean =>
  Object.keys(entries).some(
    (name) =>
      name !== "main" && (path === `dist/${name}.js` || path.startsWith(`dist/chunks/${name}-`))
  )

/**
 * A bundle is the package under a manifest, without the entries that a desktop client never starts.
 * A client installs nothing, so it carries its node_modules.
 */
export const makeBundle = (
  files: Files,
  entries: Manifest["entries"],
  manifest: object,
  carried: ReadonlyArray<CarriedFile>
): Effect.Effect<Buffer> => {
  const shipped = [...files]
    .filter(([path]) => path !== MANIFEST && !belongsToAnotherEntry(path, entries))
    .map(([path, content]) => Zip.file(path, content))
  const packages = carried.map(({ content, mode, path }) => Zip.file(path, content, { mode }))
  return Stream.fromIterable([
    Zip.file(MANIFEST, printJson(manifest)),
    ...shipped,
    ...packages
  ]).pipe(
    Stream.pipeThroughChannel(Zip.encode()),
    Stream.runCollect,
    Effect.map((chunks) => Buffer.concat(chunks)),
    Effect.orDie
  )
}

const unpack = (bundle: Buffer, folder: string): Effect.Effect<void, UserError> =>
  Stream.make(bundle).pipe(
    Stream.pipeThroughChannel(Zip.decode()),
    Stream.runForEach(({ body, header }) =>
      Effect.flatMap(Stream.runCollect(body), (chunks) =>
        tryFiles("unpack the bundle", () => {
          const file = join(folder, header.path)
          mkdirSync(dirname(file), { recursive: true })
          // The decoder gives no modes, and a package may start a program that it holds.
          writeFileSync(file, Buffer.concat(chunks), { mode: 0o755 })
        })
      )
    ),
    Effect.catchTag("ZipError", Effect.die)
  )

/** Does what a desktop client does, with the MCPB library's own validation and substitution. */
export const proveBundle = Effect.fnUntraced(function* (bundle: Buffer, expected: Expected) {
  const folder = yield* emptyFolder
  yield* unpack(bundle, folder)
  const parsed = MANIFEST_SCHEMAS["0.3"].safeParse(
    JSON.parse(readFileSync(join(folder, MANIFEST), "utf8"))
  )
  if (!parsed.success) {
    return yield* new UserError({
      message: "@anthropic-ai/mcpb refuses the bundle's manifest.",
      output: parsed.error.issues
        .map(({ message, path }) => `${path.join(".")}: ${message}`)
        .join("\n"),
      fix: "Correct that field in package.json, or in --author."
    })
  }

  const manifest = parsed.data
  // The project's settings stand in for what a user would type.
  const answers = Object.entries(manifest.user_config ?? {}).flatMap(([name, option]) => {
    const typed = expected.env[name] || (option.required && (option.default ?? "placeholder"))
    return typed ? [[name, typed] as const] : []
  })
  const command = yield* Effect.promise(() =>
    getMcpConfigForManifest({
      manifest,
      extensionPath: folder,
      systemDirs: {},
      userConfig: Object.fromEntries(answers),
      pathSeparator: sep
    })
  )
  if (command === undefined) return yield* Effect.die("The bundle's manifest gives no command.")
  yield* probeInstalled("MCPB bundle", command, expected)
}, Effect.scoped)
