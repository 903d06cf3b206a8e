import { Array as Arr, Effect, Predicate } from "effect"
import { randomBytes } from "node:crypto"
import { existsSync, readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { extname, join } from "node:path"
import { pathToFileURL } from "node:url"
import type * as Oxfmt from "oxfmt"
import type { Change, Plan, Write } from "../plan/Plan.ts"
import { UserError } from "../UserError.ts"
import { installedPackage } from "../project/process/installed.ts"
import { parseJson } from "../project/files/json.ts"
import { codeHash, type Manifest } from "../project/Manifest.ts"

type Source = Write & { readonly content: string }

const CHAINED_OBJECT = /\n[ \t]+\.\w+\(\{\r?\n/

/** A statement that stands between the files of one batch. */
const CUT = `_${randomBytes(8).toString("hex")}`
const CUT_LINE = new RegExp(`^${CUT};?$`, "m")

/** Calling the formatter costs about as much as formatting a small file, so many files share a call. */
const inBatches = (files: ReadonlyArray<Source>): ReadonlyArray<ReadonlyArray<Source>> =>
  Object.values(Arr.groupBy(files, ({ path }) => extname(path))).flatMap((alike) =>
    Arr.chunksOf(alike, Math.min(16, Math.ceil(alike.length / 32)))
  )

const isGeneratedSource = (change: Change): change is Source =>
  change._tag === "Write" &&
  change.track === "generated" &&
  // What a skill brings is served as it is.
  /^(?!skills\/).*\.tsx?$/.test(change.path) &&
  Predicate.isString(change.content)

/** Notes the sources that `formatPlan` had to leave, so that formatting them later is no edit. */
export const trackUnformatted = (root: string, manifest: Manifest, plan: Plan): Manifest => {
  const canFormat = installedPackage(root, "oxfmt") !== undefined
  const unformatted = { ...manifest.unformatted }
  for (const change of plan) {
    if (!canFormat && isGeneratedSource(change)) unformatted[change.path] = codeHash(change.content)
    else if (change._tag !== "Edit") delete unformatted[change.path]
  }
  return { ...manifest, unformatted }
}

/**
 * Formats a plan's generated sources with the project's own formatter and
 * settings, once it is installed.
 */
export const formatPlan = Effect.fnUntraced(function* (
  root: string,
  plan: Plan
): Effect.fn.Return<Plan, UserError> {
  const folder = installedPackage(root, "oxfmt")
  if (folder === undefined || !plan.some(isGeneratedSource)) return plan
  const configFile = join(root, ".oxfmtrc.json")
  const config = existsSync(configFile)
    ? parseJson(configFile, readFileSync(configFile, "utf8"))
    : {}
  if (config instanceof UserError) return yield* config

  const entry = pathToFileURL(createRequire(join(folder, "package.json")).resolve("oxfmt")).href
  const { format }: typeof Oxfmt = yield* Effect.promise(() => import(entry))
  const formatAll = async (files: ReadonlyArray<Source>): Promise<ReadonlyArray<Source>> => {
    const joined = files.map(({ content }) => content).join(`\n${CUT};\n`)
    const { code, errors } = await format(files[0]!.path, joined, config)
    const pieces = code.split(CUT_LINE)
    if (errors.length === 0 && pieces.length === files.length) {
      const ending = code.slice(code.trimEnd().length)
      return files.map((file, index) => ({ ...file, content: pieces[index]!.trim() + ending }))
    }
    // The type check that follows explains a syntax error better.
    if (files.length === 1) return files
    return (await Promise.all(files.map((file) => formatAll([file])))).flat()
  }
  const pass = (files: ReadonlyArray<Source>) =>
    // All at once, a large import would take a gigabyte.
    Effect.forEach(inBatches(files), (batch) => Effect.promise(() => formatAll(batch)), {
      concurrency: 4
    }).pipe(Effect.map(Arr.flatten))

  const once = yield* pass(plan.filter(isGeneratedSource))
  // A pass reads an object that the one before it broke over lines as a wish, and may then lay a
  // call chain out differently. `check` accepts only the settled form.
  const twice = yield* pass(once.filter(({ content }) => CHAINED_OBJECT.test(content)))
  const formatted = new Map([...once, ...twice].map((file) => [file.path, file.content]))
  return plan.map((change) =>
    isGeneratedSource(change) ? { ...change, content: formatted.get(change.path)! } : change
  )
})
