import { Effect } from "effect"
import { Prompt } from "effect/cli"
import { parseName } from "../../generate/items/names.ts"
import { confirmImport, importApi, suggestName } from "../../openapi/import.ts"
import { earlierName, survey } from "../../openapi/survey.ts"
import { findRoot, openProject } from "../../project/Project.ts"
import { UserError } from "../../UserError.ts"
import { changeReport } from "../shared/changeReport.ts"
import type { AddOpenApiFlags } from "./command.ts"
import type { Report } from "../shared/report.ts"
import { askText, canAsk, showRepeatCommand } from "../terminal/questions.ts"
import { askChoice, choiceFlags, importOptions, importWords, load } from "./prepare.ts"
import { listing, summarize } from "./summary.ts"

const USAGE = "create-effect-mcp add-openapi FILE|URL --name NAME"

const askOr = (flags: AddOpenApiFlags, question: Prompt.Prompt<string>, error: UserError) =>
  Effect.gen(function* () {
    return canAsk(flags) ? (yield* question).trim() : yield* error
  })

export const run = Effect.fnUntraced(function* (flags: AddOpenApiFlags) {
  const project =
    flags.list && findRoot(process.cwd()) === undefined ? undefined : yield* openProject()
  const source =
    flags.source ??
    (yield* askOr(
      flags,
      Prompt.String({ message: "File or URL of the description" }),
      new UserError({ message: "No description was named.", fix: `Write: ${USAGE}` })
    ))
  const loaded = yield* load(source, flags)
  const suggested = (yield* suggestName(loaded)).kebab
  const typed =
    flags.name ??
    (project && (yield* earlierName(project, loaded))) ??
    (flags.list
      ? suggested
      : yield* askOr(
          flags,
          askText("Name of the API", suggested),
          new UserError({
            message: "The API needs a name.",
            fix: `Add one, such as: --name ${suggested}`
          })
        ))
  const given = yield* importOptions(loaded, yield* parseName("service", typed), flags)
  if (project === undefined || flags.list) {
    // A listing shows all that the flags leave, whatever the last import chose.
    return listing(yield* survey(project, { ...given, choice: { ...given.choice, all: true } }))
  }

  const options = canAsk(flags) ? yield* askChoice(project, given) : given
  const command = importWords(source, typed, flags)
  if (
    canAsk(flags) &&
    (options !== given || flags.source === undefined || flags.name === undefined)
  ) {
    yield* showRepeatCommand([
      ...command,
      ...choiceFlags(options),
      ...(options.baseUrl ? ["--base-url", options.baseUrl] : []),
      ...options.auth.flatMap((scheme) => ["--auth", scheme]),
      ...options.overlays.flatMap((file) => ["--overlay", file]),
      ...options.readScopes.flatMap((scope) => ["--read-scope", scope]),
      ...options.writeScopes.flatMap((scope) => ["--write-scope", scope]),
      ...(flags.dryRun ? ["--dry-run"] : flags.noVerify ? ["--no-verify"] : [])
    ])
  }

  const outcome = yield* importApi(flags, options)
  const summary = summarize(outcome, command)
  const result = yield* changeReport(flags, outcome, (verified) => confirmImport(outcome, verified))
  return {
    ...result,
    // The verdict stays last.
    lines: [...summary.lines, "", ...result.lines],
    data: { name: options.name.snake, ...summary.data, ...result.data }
  } satisfies Report
})
