import { Effect } from "effect"
import { installPackages } from "../../change/addFeatures.ts"
import { proposeTable } from "../../change/addTable.ts"
import { changeProject } from "../../change/changeProject.ts"
import { confirmAdded } from "../../change/verifyChange.ts"
import { parseTableName } from "../../generate/table/model.ts"
import { parseSpecs } from "../../schema/spec.ts"
import { UserError } from "../../UserError.ts"
import { changeReport } from "../shared/changeReport.ts"
import { conflict, parseScopes } from "../shared/itemFlags.ts"
import { ask, askSpecs } from "../shared/itemQuestions.ts"
import type { Report } from "../shared/report.ts"
import { canAsk, showRepeatCommand } from "../terminal/questions.ts"
import { yellow } from "../terminal/style.ts"
import type { TableFlags } from "./command.ts"

const withAnswers = Effect.fnUntraced(function* (flags: TableFlags) {
  const lacksColumns = flags.column.length === 0 && !flags.existing
  if (flags.name !== undefined && !(lacksColumns && canAsk(flags)))
    return { ...flags, name: flags.name }
  if (!canAsk(flags)) {
    return yield* new UserError({
      message: "The table needs a name.",
      fix: "Give one, as in: create-effect-mcp add-table ticket --column title"
    })
  }
  const name = flags.name ?? (yield* ask("What one row is, such as ticket", parseTableName))
  const asked = lacksColumns ? yield* askSpecs("Column", "title:string(1..200) A summary") : []
  yield* showRepeatCommand([
    "add-table",
    ...(flags.name === undefined ? [name] : []),
    ...process.argv.slice(3),
    ...asked.flatMap((spec) => ["--column", spec])
  ])
  return { ...flags, name, column: [...flags.column, ...asked] }
})

export const run = Effect.fnUntraced(function* (given: TableFlags) {
  if (given.existing && given.column.length > 0) return yield* conflict("--existing", "--column")
  if (given.existing && given.unique.length > 0) return yield* conflict("--existing", "--unique")
  const flags = yield* withAnswers(given)
  const request = {
    name: flags.name.trim(),
    columns: flags.existing ? undefined : yield* parseSpecs(flags.column, "--column"),
    unique: flags.unique,
    isOwned: flags.owned,
    isReadOnly: flags.readOnly,
    readScopes: yield* parseScopes(flags.readScope),
    writeScopes: yield* parseScopes(flags.writeScope)
  }
  const changed = yield* changeProject(flags, (project) => proposeTable(project, request))
  const { added, items, model, notes } = changed.proposal
  if (!flags.dryRun) yield* installPackages(changed.project, added)

  const tools = items.filter(({ kind }) => kind === "tool").map(({ name }) => name)
  const result = yield* changeReport(
    flags,
    changed,
    (verified) =>
      items.map((item) => confirmAdded(item, verified)).find((it) => it instanceof UserError) ??
      `the server serves ${tools.join(", ")}`
  )
  return {
    ...result,
    lines: [...result.lines, ...notes.map(yellow)],
    data: { kind: "table", name: model.name, tools, ...result.data, notes }
  } satisfies Report
})
