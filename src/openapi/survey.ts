/** A description beside a project: what its operations are called there, and which are wanted. */
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { Array as Arr, Effect, type FileSystem } from "effect"
import { pathFrom } from "../disk.ts"
import { FEATURES, hasFeature } from "../generate/feature.ts"
import { search } from "../generate/features/search.ts"
import type { Spellings } from "../generate/items/names.ts"
import { keysOf, nameKey, readItems } from "../project/source/items.ts"
import { unscoped } from "../project/packageName.ts"
import { MANIFEST_FILE } from "../project/Manifest.ts"
import type { Project } from "../project/Project.ts"
import { UserError } from "../UserError.ts"
import { type Api, type Operation, readApi } from "./api.ts"
import { parseAuth } from "./auth.ts"
import { type Choice, choose, type Chosen, isOpen, MAX_UNASKED } from "./choice.ts"
import { identify, listEndpoints } from "./endpoints.ts"
import type { Loaded } from "./load.ts"
import { applyOverlays } from "./overlay.ts"
import { type ImportRecord, readRecords, type Scopes } from "./record.ts"
import { baseUrlVariable } from "./security.ts"
import { parseBaseUrl } from "./servers.ts"
import { nameTools } from "./toolNames.ts"

export interface ImportOptions {
  readonly loaded: Loaded
  readonly name: Spellings
  readonly choice: Choice
  /** Adds the search feature. */
  readonly search?: boolean | undefined
  /** This and the rest are as typed. Where one is absent or empty, the last import's applies. */
  readonly baseUrl: string | undefined
  readonly auth: ReadonlyArray<string>
  readonly overlays: ReadonlyArray<string>
  /** What a caller needs for the read-only tools, and for the others. */
  readonly readScopes: ReadonlyArray<string>
  readonly writeScopes: ReadonlyArray<string>
}

export interface Survey {
  readonly api: Api
  readonly names: ReadonlyMap<Operation, string>
  /** With what the last import chose, unless the flags choose anew. */
  readonly choice: Choice
  readonly chosen: Chosen
  /** What the next import repeats. */
  readonly settings: Pick<ImportRecord, "baseUrl" | "auth" | "overlays"> & Scopes
  readonly records: ReadonlyMap<string, ImportRecord>
  /** The tool that an earlier import wrote, by operation id. */
  readonly earlier: ReadonlyMap<string, string>
  /** The list would have more tools than clients take, and the user has not asked for that. */
  readonly needsChoice: boolean
}

/**
 * The name under which this description was imported before: most of that import's operations are
 * in it. Another API must not inherit the name, or it would be sent the first one's credentials.
 */
export const earlierName = Effect.fnUntraced(function* (project: Project, loaded: Loaded) {
  const records = yield* readRecords(project.manifest)
  const matches: Array<string> = []
  for (const [name, { overlays = [], tools }] of records) {
    const files = overlays.map((file) => resolve(project.root, file))
    const overlaid = yield* Effect.orElseSucceed(applyOverlays(loaded, files), () => loaded)
    const ids = new Set(identify(listEndpoints(overlaid.document)).map(({ id }) => id))
    const imported = Object.values(tools)
    if (imported.filter((id) => ids.has(id)).length > imported.length / 2) matches.push(name)
  }
  return matches.length === 1 ? matches[0] : undefined
})

/** The overlays to apply, as absolute paths. */
const overlayFiles = (
  root: string,
  given: ReadonlyArray<string>,
  record: ImportRecord | undefined
) => {
  if (given.length > 0) return Effect.succeed(given.map((file) => resolve(file)))
  const files = record?.overlays ?? []
  const missing = files.find((file) => !existsSync(resolve(root, file)))
  if (missing === undefined) return Effect.succeed(files.map((file) => resolve(root, file)))
  return new UserError({
    message: `The last import used the overlay ${missing}, which is gone.`,
    fix: `Restore it, name another with --overlay, or delete it under "openapi" in ${MANIFEST_FILE}.`
  })
}

export const survey = Effect.fnUntraced(function* (
  project: Project | undefined,
  options: ImportOptions
): Effect.fn.Return<Survey, UserError, FileSystem.FileSystem> {
  const { loaded, name } = options
  const records = project ? yield* readRecords(project.manifest) : new Map<string, ImportRecord>()
  const record = records.get(name.snake)
  const root = project?.root ?? "."
  const address = options.baseUrl?.trim() || record?.baseUrl
  const baseUrl = address && (yield* parseBaseUrl(address, baseUrlVariable(name)))
  const listOf = (key: "auth" | keyof Scopes) =>
    options[key].length > 0 ? options[key] : record?.[key]
  const auth = yield* Effect.forEach(listOf("auth") ?? [], parseAuth)
  const files = yield* overlayFiles(root, options.overlays, record)
  const overlays = files.map((file) => pathFrom(root, file))
  const settings = {
    baseUrl,
    auth: listOf("auth"),
    overlays: overlays.length > 0 ? overlays : undefined,
    readScopes: listOf("readScopes"),
    writeScopes: listOf("writeScopes")
  }
  const notes: Array<string> = []
  const read = yield* readApi(yield* applyOverlays(loaded, files, notes), { name, baseUrl, auth })
  const api = { ...read, notes: [...notes, ...read.notes] }

  const earlier = new Map(Object.entries(record?.tools ?? {}).map(([tool, id]) => [id, tool]))
  const existing = project ? yield* readItems(project.root, "tool") : []
  const names = yield* nameTools(api.operations, {
    api: name,
    serverName: unscoped(project?.name ?? ""),
    earlier,
    inUse: new Set([
      ...existing.flatMap(keysOf),
      ...FEATURES.flatMap(({ tools = [] }) => tools).map(nameKey)
    ])
  })

  const remembered = isOpen(options.choice) ? record?.choice : undefined
  const choice = remembered
    ? { ...remembered, exclude: Arr.union(remembered.exclude, options.choice.exclude) }
    : options.choice
  const chosen = yield* choose(names, choice, { remembered })
  const hasUnasked = [...chosen.operations].some(
    (operation) => !earlier.has(operation.id) && !chosen.named.has(operation)
  )
  const hasSearch = options.search || hasFeature(project?.manifest, search)
  const needsChoice =
    !choice.all && !hasSearch && chosen.operations.size > MAX_UNASKED && hasUnasked
  return { api, names, choice, chosen, settings, records, earlier, needsChoice }
})
