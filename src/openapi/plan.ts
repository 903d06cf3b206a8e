/** What importing a description changes in a project. */
import { Codegen, Effect, type FileSystem, Result } from "effect"
import { proposeFeatures } from "../change/addFeatures.ts"
import { textIn } from "../disk.ts"
import { requireUsable } from "../generate/feature.ts"
import type { Feature } from "../generate/features/Feature.ts"
import { openapi } from "../generate/features/openapi.ts"
import { paging } from "../generate/features/paging.ts"
import { search } from "../generate/features/search.ts"
import { itemPaths, requireUnused } from "../generate/items/Item.ts"
import type * as Plan from "../plan/Plan.ts"
import type { Proposal } from "../project/Proposal.ts"
import { readItems } from "../project/source/items.ts"
import type { Project } from "../project/Project.ts"
import { addSettings, type Setting } from "../project/settings/settings.ts"
import type { Loosened } from "../schema/print.ts"
import { printValue } from "../schema/source.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { describeProject } from "./about.ts"
import type { Operation } from "./api.ts"
import { isReadOnly } from "./endpoints.ts"
import { MAX_UNASKED } from "./choice.ts"
import { isPresent, reconcile } from "./reconcile.ts"
import type { Scopes } from "./record.ts"
import { type ImportOptions, survey, type Survey } from "./survey.ts"
import { serviceItem, settingsOf } from "./write/service.ts"
import { type NamedCall, writeTools } from "./write/tools.ts"

export interface Imported extends Proposal {
  /** The features that came with it. */
  readonly features: ReadonlyArray<Feature>
  readonly tools: ReadonlyArray<{ readonly name: string; readonly operation: string }>
  /** Files that the user edited, each with what would have been written. */
  readonly kept: ReadonlyArray<Plan.Write>
  /** Tools whose operation the description no longer has. Their files stay. */
  readonly gone: ReadonlyArray<string>
  /** Tools that the user removed, and that are not written again. */
  readonly removed: ReadonlyArray<string>
  /** Tools of an earlier import that `--exclude` or `--read-only` would now leave out. */
  readonly unwanted: ReadonlyArray<string>
  readonly skipped: ReadonlyArray<{ readonly operation: string; readonly reason: string }>
  readonly notes: ReadonlyArray<string>
  readonly loosened: ReadonlyArray<Loosened>
  readonly settings: ReadonlyArray<Setting>
  /** Those that hold a credential as it is sent. */
  readonly credentialVariables: ReadonlyArray<string>
}

const tooMany = ({ chosen }: Survey): UserError =>
  new UserError({
    message: `That is ${chosen.operations.size} operations, and clients cap their tools, some at ${MAX_UNASKED}.`,
    fix: "Add --search to take them all behind a tool search (add-feature search), or --all to list them all. Or see them with --list, and choose with --tag, --operation, --exclude or --read-only."
  })

/** The chosen operations and those of earlier imports, by what becomes of them. */
const sort = (project: Project, { chosen, earlier, names }: Survey) => {
  const calls: Array<NamedCall> = []
  const skipped: Array<Imported["skipped"][number]> = []
  const removed: Array<string> = []
  for (const [operation, name] of names) {
    const wasImported = earlier.has(operation.id)
    if (!wasImported && !chosen.operations.has(operation)) continue
    const isRemoved = wasImported && !isPresent(project, itemPaths("tool", name).source)
    if (isRemoved && !chosen.named.has(operation)) removed.push(name)
    else if (Result.isFailure(operation.call)) {
      skipped.push({ operation: operation.id, reason: operation.call.failure })
    } else calls.push({ name, operation, call: operation.call.success })
  }
  const ids = new Set([...names.keys()].map(({ id }) => id))
  const gone = [...earlier]
    .filter(([id, name]) => !ids.has(id) && isPresent(project, itemPaths("tool", name).source))
    .map(([, name]) => name)
  return { calls, skipped, removed, gone, ids }
}

/** Tools whose files stay as they are, so that `--read-scope` or `--write-scope` misses them. */
const unscopedNotes = (
  { root }: Project,
  { readScopes = [], writeScopes = [] }: Scopes,
  staying: ReadonlyArray<string>
) =>
  staying.flatMap((name) => {
    const source = textIn(root, itemPaths("tool", name).source) ?? ""
    const scopes = /Tool\.Readonly,\s*true/.test(source) ? readScopes : writeScopes
    return scopes.every((scope) => source.includes(Codegen.literal(scope)))
      ? []
      : `${name}: Its file was not rewritten. Add .annotate(McpToolkit.Scopes, ${printValue(scopes)}) yourself.`
  })

export const planImport = Effect.fnUntraced(function* (
  project: Project,
  options: ImportOptions
): Effect.fn.Return<Imported, UserError, FileSystem.FileSystem> {
  const { name } = options
  const surveyed = yield* survey(project, options)
  const { api, choice, chosen, earlier, records, settings: remembered } = surveyed
  if (surveyed.needsChoice) return yield* tooMany(surveyed)
  const { calls, gone, ids, removed, skipped } = sort(project, surveyed)
  if (calls.length + gone.length + removed.length === 0) {
    return yield* new UserError({
      message: "No operation is left to import.",
      output: skipped.map(({ operation, reason }) => `${operation}: ${reason}`).join("\n"),
      fix: "See what the description has with --list."
    })
  }

  const service = serviceItem(api, name, calls)
  const isReimport = records.has(name.snake)
  if (!isReimport) yield* requireUnused(yield* readItems(project.root, "service"), service)
  const written = yield* writeTools(api, name, calls, remembered)
  const oldTools = new Set(earlier.values())
  const files = yield* tryFiles(`read ${project.root}`, () =>
    reconcile(project, name, [service, ...written.tools], written.schemas, (item) =>
      item === service ? isReimport : oldTools.has(item.name)
    )
  )

  const bringsPaging = !isReimport && (yield* Effect.isSuccess(requireUsable(project, [paging])))
  const feature = yield* proposeFeatures(project, [
    openapi,
    ...(bringsPaging ? [paging] : []),
    ...(options.search ? [search] : [])
  ])
  const settings = settingsOf(api, name)
  const tools = [
    ...[...earlier]
      .filter(([id, tool]) => ids.has(id) || gone.includes(tool))
      .map(([id, tool]) => [tool, id] as const),
    ...calls.map((call) => [call.name, call.operation.id] as const)
  ]
  const record = { ...remembered, choice, tools: Object.fromEntries(tools) }
  const isUnwanted = (operation: Operation) =>
    chosen.excluded.has(operation) || (choice.readOnly && !isReadOnly(operation.method))
  const keptPaths = new Set(files.kept.map(({ path }) => path))
  const edited = [...oldTools].filter((tool) => keptPaths.has(itemPaths("tool", tool).source))

  return {
    plan: [...feature.plan, ...files.plan, addSettings(settings), ...describeProject(project, api)],
    manifest: {
      ...feature.manifest,
      openapi: Object.fromEntries([...records, [name.snake, record]])
    },
    tools: calls.map((call) => ({ name: call.name, operation: call.operation.id })),
    features: feature.added,
    kept: files.kept,
    gone,
    removed,
    unwanted: calls.filter(({ operation }) => isUnwanted(operation)).map((call) => call.name),
    skipped,
    notes: [
      ...api.notes,
      ...unscopedNotes(project, remembered, [...edited, ...gone]),
      ...written.tools.flatMap((tool) => tool.notes?.map((note) => `${tool.name}: ${note}`) ?? [])
    ],
    loosened: written.loosened,
    settings,
    credentialVariables: api.credentials.flatMap(({ variables }) => variables)
  }
})
