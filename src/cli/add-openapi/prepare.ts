/** From flags and answers to the options of an import. Nothing is written here. */
import { Array as Arr, Effect } from "effect"
import { Prompt } from "effect/cli"
import type { Spellings } from "../../generate/items/names.ts"
import type { Operation } from "../../openapi/api.ts"
import { MAX_UNASKED } from "../../openapi/choice.ts"
import { readDescription } from "../../openapi/import.ts"
import type { Loaded } from "../../openapi/load.ts"
import { type ImportOptions, survey, type Survey } from "../../openapi/survey.ts"
import type { Project } from "../../project/Project.ts"
import type { UserError } from "../../UserError.ts"
import { parseScopes } from "../shared/itemFlags.ts"
import { parseHeader } from "../shared/namedServer.ts"
import { count, oneLine } from "../terminal/style.ts"
import type { OpenApiFlags } from "./flags.ts"

export const load = Effect.fnUntraced(function* (source: string, flags: OpenApiFlags) {
  const headers = Object.fromEntries(yield* Effect.forEach(flags.header, parseHeader))
  return yield* readDescription(source, { allowExternalRefs: flags.allowExternalRefs, headers })
})

export const importOptions = Effect.fnUntraced(function* (
  loaded: Loaded,
  name: Spellings,
  flags: OpenApiFlags
): Effect.fn.Return<ImportOptions, UserError> {
  const { all, auth, baseUrl, exclude, operation, overlay, readOnly, tag } = flags
  return {
    loaded,
    name,
    choice: { tag, operation, exclude, readOnly, all },
    search: flags.search,
    baseUrl,
    auth,
    overlays: overlay,
    readScopes: yield* parseScopes(flags.readScope),
    writeScopes: yield* parseScopes(flags.writeScope)
  }
})

/** Tags first, where there are some, and then single operations if that leaves too many. */
const pick = Effect.fnUntraced(function* ({ chosen, names }: Survey) {
  let operations = [...chosen.operations]
  const withTag = (tags: ReadonlyArray<string>) =>
    operations.filter((operation) => operation.tags.some((tag) => tags.includes(tag)))
  const allTags = Arr.dedupe(operations.flatMap(({ tags }) => tags))
  const isWhole = chosen.operations.size + chosen.excluded.size === names.size
  if (allTags.length > 1 && isWhole) {
    const tag = yield* Prompt.MultiSelect({
      message: `There are ${operations.length} operations. Tags (space selects; none shows every operation)`,
      choices: allTags.map((value) => ({
        title: `${oneLine(value)} (${withTag([value]).length})`,
        value
      }))
    })
    if (tag.length > 0) operations = withTag(tag)
    if (operations.length <= MAX_UNASKED) return { tag, operation: [], all: false }
  }
  const picked: ReadonlyArray<Operation> = yield* Prompt.MultiSelect({
    message: `Choose from ${count(operations.length, "operation")} (space selects, enter goes on)`,
    min: 1,
    choices: operations.map((value) => ({
      title: names.get(value) ?? "",
      description: oneLine(value.summary),
      value
    }))
  })
  return picked.length === chosen.operations.size
    ? { all: true }
    : { tag: [], operation: picked.map((each) => names.get(each) ?? ""), all: false }
})

const askSearch = (operations: number) =>
  Prompt.Select({
    message: `There are ${operations} operations, and clients take about ${MAX_UNASKED} tools`,
    choices: [
      { title: "Choose some", value: false },
      {
        title: "Take them all, with search",
        value: true,
        description: "The server lists a few tools that find and call the others"
      }
    ]
  })

/** Asks what to do when there are too many operations. */
export const askChoice = Effect.fnUntraced(function* (project: Project, options: ImportOptions) {
  const surveyed = yield* survey(project, options)
  if (!surveyed.needsChoice) return options
  if (yield* askSearch(surveyed.chosen.operations.size)) return { ...options, search: true }
  return { ...options, choice: { ...surveyed.choice, ...(yield* pick(surveyed)) } }
})

/** The start of a command that reads this description again. */
export const importWords = (
  source: string,
  name: string,
  flags: OpenApiFlags
): ReadonlyArray<string> => [
  "add-openapi",
  source,
  "--name",
  name,
  // A header is a secret.
  ...flags.header.flatMap(() => ["--header", "..."]),
  ...(flags.allowExternalRefs ? ["--allow-external-refs"] : [])
]

/** The flags that make this choice. */
export const choiceFlags = ({ choice, search }: ImportOptions): ReadonlyArray<string> => [
  ...(["tag", "operation", "exclude"] as const).flatMap((flag) =>
    choice[flag].flatMap((word) => [`--${flag}`, word])
  ),
  ...(choice.readOnly ? ["--read-only"] : []),
  ...(choice.all ? ["--all"] : []),
  ...(search ? ["--search"] : [])
]
