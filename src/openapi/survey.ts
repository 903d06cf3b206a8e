/** A description beside a project: what its operations are called there, and which are wanted. */
import { Array as Arr, Effect } from "effect"
import type { Spellings } from "../generate/items/names.ts"
import { keysOf, readItems } from "../project/items.ts"
import { unscoped } from "../project/packageName.ts"
import type { Project } from "../project/Project.ts"
import type { UserError } from "../UserError.ts"
import { type Api, type Operation, readApi } from "./api.ts"
import { type Choice, choose, type Chosen, isOpen, MAX_UNASKED } from "./choice.ts"
import type { Loaded } from "./load.ts"
import { type ImportRecord, readRecords } from "./record.ts"
import { nameTools } from "./toolNames.ts"

export interface ImportOptions {
  readonly loaded: Loaded
  readonly name: Spellings
  readonly choice: Choice
  readonly baseUrl: string | undefined
}

export interface Survey {
  readonly api: Api
  readonly names: ReadonlyMap<Operation, string>
  /** With what the last import chose, unless the flags choose anew. */
  readonly choice: Choice
  readonly chosen: Chosen
  readonly baseUrl: string | undefined
  readonly records: ReadonlyMap<string, ImportRecord>
  /** The tool that an earlier import wrote, by operation id. */
  readonly earlier: ReadonlyMap<string, string>
  /** There are more tools than clients take, and the user has not asked for that. */
  readonly needsChoice: boolean
}

export const survey = Effect.fnUntraced(function* (
  project: Project | undefined,
  options: ImportOptions
): Effect.fn.Return<Survey, UserError> {
  const { loaded, name } = options
  const records = project ? yield* readRecords(project.manifest) : new Map<string, ImportRecord>()
  const record = records.get(name.snake)
  const baseUrl = options.baseUrl ?? record?.baseUrl
  const api = yield* readApi(loaded, { name, baseUrl })

  const earlier = new Map(Object.entries(record?.tools ?? {}).map(([tool, id]) => [id, tool]))
  const existing = project ? yield* readItems(project.root, "tool") : []
  const names = yield* nameTools(api.operations, {
    api: name,
    serverName: unscoped(project?.name ?? ""),
    earlier,
    inUse: new Set(existing.flatMap(keysOf))
  })

  const remembered = isOpen(options.choice) ? record?.choice : undefined
  const choice = remembered
    ? { ...remembered, exclude: Arr.union(remembered.exclude, options.choice.exclude) }
    : options.choice
  const chosen = yield* choose(names, choice, { remembered })
  const hasUnasked = [...chosen.operations].some(
    (operation) => !earlier.has(operation.id) && !chosen.named.has(operation)
  )
  const needsChoice = !choice.all && chosen.operations.size > MAX_UNASKED && hasUnasked
  return { api, names, choice, chosen, baseUrl, records, earlier, needsChoice }
})
