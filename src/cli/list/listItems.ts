import { Effect, Predicate } from "effect"
import { openProject } from "../../project/Project.ts"
import { type Entry, readCatalogue } from "../../verify/catalogue.ts"
import { costLines } from "../shared/costLines.ts"
import type { Report } from "../shared/report.ts"
import { bold, oneLine, yellow } from "../terminal/style.ts"

const MAX_DESCRIPTION = 60

const cell = (value: unknown): string => (Predicate.isString(value) ? oneLine(value) : "")

/** Without the last line, in which the kit repeats the limits of a tool's parameters. */
const summary = (description: unknown): string =>
  cell(Predicate.isString(description) && description.replace(/\n\(.*\)$/, ""))

const shorten = (text: string): string => {
  const characters = Array.from(text)
  return characters.length > MAX_DESCRIPTION
    ? `${characters.slice(0, MAX_DESCRIPTION - 1).join("")}…`
    : text
}

/** The URI of a resource, or the inputs of anything else, with `?` after optional ones. */
const takes = (entry: Entry): string => {
  const { arguments: args, inputSchema, uri, uriTemplate } = entry
  if (Array.isArray(args))
    return args.map(({ name, required }) => (required ? name : `${name}?`)).join(", ")
  if (!Predicate.isObject(inputSchema)) return cell(uri ?? uriTemplate)
  const { properties, required } = inputSchema
  return Object.keys(properties ?? {})
    .map((key) => (Array.isArray(required) && required.includes(key) ? key : `${key}?`))
    .join(", ")
}

const table = (rows: ReadonlyArray<ReadonlyArray<string>>): Array<string> => {
  const widths = rows[0]?.map((_, column) =>
    Math.max(...rows.map((row) => row[column]?.length ?? 0))
  )
  return rows.map((row) =>
    row
      .map((text, column) => text.padEnd(widths?.[column] ?? 0))
      .join("  ")
      .trimEnd()
  )
}

export const run = Effect.fnUntraced(function* () {
  const { groups, source, toolList } = yield* readCatalogue(yield* openProject())
  const rows = groups.flatMap(({ entries, kind }) =>
    entries.map((entry) => [
      kind,
      cell(entry.name),
      shorten(cell(takes(entry))),
      shorten(summary(entry["description"]))
    ])
  )
  const [header = "", ...body] = table([["KIND", "NAME", "INPUT OR URI", "DESCRIPTION"], ...rows])
  const cost = costLines(toolList, rows.filter(([kind]) => kind === "tool").length)
  return {
    lines: [
      ...(rows.length > 0
        ? [bold(header), ...body]
        : ["The project serves nothing yet. Try: create-effect-mcp add-tool"]),
      ...(cost.length > 0 ? ["", ...cost] : []),
      ...(source === "files"
        ? [
            "",
            yellow("Read from the index files, as the project's dependencies are not installed.")
          ]
        : [])
    ],
    data: {
      source,
      toolList,
      ...Object.fromEntries(groups.map(({ entries, kind }) => [`${kind}s`, entries]))
    }
  } satisfies Report
})
