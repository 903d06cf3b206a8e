/** What an import did, for people and for `--json`. */
import { Result } from "effect"
import { hasFeature } from "../../generate/feature.ts"
import { search } from "../../generate/features/search.ts"
import { MAX_UNASKED } from "../../openapi/choice.ts"
import type { Outcome } from "../../openapi/import.ts"
import type { Survey } from "../../openapi/survey.ts"
import { commandLine } from "../../project/process/shell.ts"
import type { Report } from "../shared/report.ts"
import { bold, count, dim, oneLine, yellow } from "../terminal/style.ts"

const unformatted = (command: ReadonlyArray<string>) =>
  `The files are not formatted. Once the dependencies are installed, run: create-effect-mcp ${commandLine(command)}`

const NO_CREDENTIAL =
  "The description asks for no credential, so none is sent. If the API needs one, import it again with --auth bearer or --auth header:NAME."

const section = (heading: string, entries: ReadonlyArray<string>): ReadonlyArray<string> =>
  entries.length === 0
    ? []
    : ["", yellow(heading), ...entries.map((entry) => `  ${oneLine(entry)}`)]

export const summarize = (
  { isFormatted, kept, proposal, tools }: Outcome,
  /** The arguments that repeat this import. */
  command: ReadonlyArray<string>
): Report => {
  const { gone, loosened, notes, removed, settings, skipped, unwanted } = proposal
  const having = (status: string) =>
    tools.filter((tool) => tool.status === status).map(({ name }) => name)
  const totals = ["added", "updated", "unchanged", "kept"]
    .filter((status) => having(status).length > 0)
    .map((status) => `${having(status).length} ${status}`)
  const removal = (name: string) => `create-effect-mcp remove tool ${name}`

  const features = proposal.features.filter(({ hidden }) => !hidden)
  const lacksSearch = tools.length > MAX_UNASKED && !hasFeature(proposal.manifest, search)
  const offer =
    "To list a few tools that find the others, run: create-effect-mcp add-feature search"

  const variables = settings.map(({ name }) => name)
  const width = Math.max(...variables.map((name) => name.length))

  const lines = [
    `${bold(count(tools.length, "tool"))}${totals.length > 0 ? `: ${totals.join(", ")}` : ""}`,
    ...section("Updated:", having("updated")),
    ...section(
      "Kept, because you edited them:",
      kept.map(({ outdated, path }) =>
        outdated ? `${path} (an import would now write it differently)` : path
      )
    ),
    ...section("Gone from the description. They are served until you run:", gone.map(removal)),
    ...section(
      "Outside this choice, but imported earlier. They are served until you run:",
      unwanted.map(removal)
    ),
    ...section("Removed by you. --operation NAME brings one back:", removed),
    ...section(
      "Not imported:",
      skipped.map(({ operation, reason }) => `${operation}: ${reason}`)
    ),
    ...section(
      "Checked more loosely than described:",
      loosened.map(({ at, keyword, reason }) => `${at}: ${keyword}: ${reason}`)
    ),
    ...section(
      "Features added:",
      features.map(({ description, name }) => `${name}: ${description}. See docs/${name}.md`)
    ),
    ...section("This many tools fill much of a model's context:", lacksSearch ? [offer] : []),
    ...section("Notes:", [...notes, ...(isFormatted ? [] : [unformatted(command)])]),
    "",
    "The server reads these variables. Put those that you need in .env, and pass each to connect with --env NAME.",
    ...settings.map(
      ({ description, name }) =>
        `  ${name.padEnd(width)}  ${dim(oneLine(description.replace(/^[^:]*: /, "")))}`
    ),
    ...(proposal.credentialVariables.length === 0 ? [NO_CREDENTIAL] : [])
  ]
  return {
    lines,
    data: {
      tools,
      kept,
      gone,
      removed,
      unwanted,
      skipped,
      loosened,
      notes,
      variables,
      features: features.map(({ name }) => name)
    }
  }
}

export const listing = ({ chosen, names }: Survey): Report => {
  const operations = [...chosen.operations].map((operation) => {
    const { call, deprecated, id, method, path, summary, tags } = operation
    const problem = Result.isFailure(call) ? call.failure : undefined
    return {
      id,
      tool: names.get(operation) ?? "",
      method,
      path,
      tags,
      summary,
      deprecated,
      problem
    }
  })
  const width = operations.reduce((widest, { tool }) => Math.max(widest, tool.length), 0)
  const lines = operations.map(({ method, path, problem, summary, tags, tool }) => {
    const about = [tags.length > 0 ? `[${tags.join(", ")}]` : "", summary].join(" ")
    const remark = problem ? yellow(oneLine(`cannot be imported: ${problem}`)) : dim(oneLine(about))
    return `${tool.padEnd(width)}  ${oneLine(`${method} ${path}`)}  ${remark}`.trimEnd()
  })
  return { lines: [...lines, "", count(operations.length, "operation")], data: { operations } }
}
