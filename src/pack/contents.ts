/** Decides which files ship. */
import { Effect, Schema } from "effect"
import { existsSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs"
import { join, resolve } from "node:path"
import { secretReason } from "../kit/skills/build/secretReason.ts"
import { printJson } from "../project/files/json.ts"
import type { Project } from "../project/Project.ts"
import { run } from "../project/process/run.ts"
import { inFolder } from "../project/process/shell.ts"
import { tryFiles } from "../tryFiles.ts"
import { listed, UserError } from "../UserError.ts"
import { type Verified, verifyProject } from "../verify/project.ts"
import { publishedPackageJson } from "./dependencies.ts"
import { noticesOf } from "./notices.ts"

/** Content by path from the package's root. */
export type Files = ReadonlyMap<string, Buffer>

export const RELEASE = "release"

/** Older than any build, and a time that every file system can hold. */
const BEFORE_ANY_BUILD = new Date("2000-01-01")

const NEVER_SHIPPED = [
  /(^|\/)\.env(rc|[.-][^/]*)?$|\.env$/i,
  /\.(map|orig)$|^\.effect-mcp\.lock$/i,
  /^tests?\/|(^|\/)__tests__\/|^(?!dist\/).*\.(test|spec)\.[cm]?[jt]sx?$/i,
  new RegExp(`^${RELEASE}/`)
]

/** What each build writes for use on this machine alone. It is left out without a word. */
const FOR_DEVELOPMENT = /\.(js\.map|inputs\.json)$|^dist\/[^/]+\.tgz$/

const SOURCE_MAP_COMMENT = /\n\/\/# sourceMappingURL=\S*\s*$/

/** Without dist/node_modules, whose links lead to installed packages. */
const filesInDist = (root: string, folder = "dist"): ReadonlyArray<string> =>
  (existsSync(join(root, folder)) ? readdirSync(join(root, folder)) : [])
    .map((name) => `${folder}/${name}`)
    .filter((path) => path !== "dist/node_modules")
    .flatMap((path) => (statSync(join(root, path)).isDirectory() ? filesInDist(root, path) : path))

/**
 * Verifies the project, and lists what that build wrote. dist/ also holds what earlier builds left,
 * and a client may be running from it, so the old files are backdated and not deleted.
 */
export const buildAfresh = Effect.fnUntraced(function* (
  project: Project
): Effect.fn.Return<{ verified: Verified; built: ReadonlyArray<string> }, UserError> {
  const { root } = project
  yield* tryFiles(`prepare ${join(root, "dist")}`, () => {
    for (const path of filesInDist(root))
      utimesSync(join(root, path), BEFORE_ANY_BUILD, BEFORE_ANY_BUILD)
  })
  const verified = yield* verifyProject(project)
  const built = yield* tryFiles(`read ${join(root, "dist")}`, () =>
    filesInDist(root).filter(
      (path) => statSync(join(root, path)).mtime.getTime() !== BEFORE_ANY_BUILD.getTime()
    )
  )
  return { verified, built }
})

const Package = Schema.Struct({ files: Schema.Array(Schema.Struct({ path: Schema.String })) })

/** A list up to npm 11, and an object keyed by the package's name from npm 12. */
const Listing = Schema.fromJsonString(
  Schema.Union([Schema.Array(Package), Schema.Record(Schema.String, Package)])
)

/** What npm itself would pack, so that `files` and `.npmignore` mean what they always do. */
export const listedByNpm = Effect.fnUntraced(function* ({
  root
}: Project): Effect.fn.Return<ReadonlyArray<string>, UserError> {
  const failure = {
    message: "npm could not list the package's files.",
    fix: `Retry with: ${inFolder(root, "npm pack --dry-run")}`
  }
  const quietly = ["--ignore-scripts", "--foreground-scripts=false", "--loglevel=error"]
  const args = ["pack", "--dry-run", "--json", ...quietly]
  const output = yield* run({ command: "npm", args, cwd: root }, failure)
  const packages = yield* Schema.decodeUnknownEffect(Listing)(output).pipe(
    Effect.mapError(() => new UserError({ ...failure, output }))
  )
  return Object.values(packages).flatMap(({ files }) => files.map(({ path }) => path))
})

/** A map that is written into the code names local paths as much as a file beside it. */
const withoutSourceMap = (path: string, content: Buffer): Buffer =>
  /\.[cm]?js$/.test(path)
    ? Buffer.from(content.toString("latin1").replace(SOURCE_MAP_COMMENT, "\n"), "latin1")
    : content

/** The build lists the files of each bundle beside it. */
const bundledFiles = (root: string, built: ReadonlyArray<string>): ReadonlyArray<string> =>
  built
    .filter((path) => path.endsWith(".inputs.json"))
    .flatMap((path): Array<string> => JSON.parse(readFileSync(join(root, path), "utf8")))
    .map((file) => resolve(root, file))

/** Stricter than for other files, since libraries that read keys have the first line in their code. */
const holdsBundledKey = (script: Buffer): boolean =>
  /PRIVATE KEY-----(?:\s|\\+[rn])+[A-Za-z\d+/]{40}/.test(script.toString("latin1"))

/** A published file cannot be taken back, so one that holds a secret stops the whole release. */
const refuseSecrets = (files: Files, built: ReadonlyArray<string>): void => {
  const found = [...files].flatMap(([path, content]) => {
    const reason =
      built.includes(path) && /\.[cm]?js$/.test(path)
        ? holdsBundledKey(content) && "a private key was built into it"
        : secretReason([`/${path}`], content)
    return reason ? [`${path}: ${reason}`] : []
  })
  if (found.length === 0) return
  throw new UserError({
    message: `Nothing was packed, because the package would publish secrets:\n${listed(found)}`,
    fix: 'Leave such a file out with "!PATH" under "files" in package.json, and do not import it. Let the server read the secret from a setting instead.'
  })
}

export interface Contents {
  readonly files: Files
  /** What npm or the build offered, and was held back. */
  readonly leftOut: ReadonlyArray<string>
}

export const readContents = (
  project: Project,
  byNpm: ReadonlyArray<string>,
  built: ReadonlyArray<string>
): Effect.Effect<Contents, UserError> =>
  tryFiles(`read ${project.root}`, () => {
    const { root } = project
    const offered = [
      ...byNpm.filter((path) => !path.startsWith("dist/")),
      ...built.filter((path) => !FOR_DEVELOPMENT.test(path))
    ].sort()
    const isPrivate = (path: string) => NEVER_SHIPPED.some((pattern) => pattern.test(path))
    const files = new Map([
      ...offered
        .filter((path) => !isPrivate(path))
        .map((path) => [path, withoutSourceMap(path, readFileSync(join(root, path)))] as const),
      ["dist/THIRD_PARTY_NOTICES.txt", Buffer.from(noticesOf(bundledFiles(root, built)))],
      ["package.json", Buffer.from(printJson(publishedPackageJson(project)))]
    ])
    refuseSecrets(files, built)
    return { files, leftOut: offered.filter(isPrivate) }
  })
