import { Effect } from "effect"
import { changeProject } from "../../change/changeProject.ts"
import { planRenaming } from "../../change/renaming.ts"
import { confirmRenamed } from "../../change/verifyChange.ts"
import { withRenamedTool } from "../../openapi/renamedTool.ts"
import { listed, UserError } from "../../UserError.ts"
import { changeReport } from "../shared/changeReport.ts"
import { chooseItem } from "../shared/chooseItem.ts"
import type { Report } from "../shared/report.ts"
import { askText, canAsk, showRepeatCommand } from "../terminal/questions.ts"
import { yellow } from "../terminal/style.ts"
import { RENAMED_KINDS, type RenameFlags } from "./command.ts"

const USAGE = `Write: create-effect-mcp rename ${RENAMED_KINDS.join("|")} OLD NEW`

const chooseNames = Effect.fnUntraced(function* (flags: RenameFlags) {
  const { kind, name: from } = yield* chooseItem({ ...flags, name: flags.old }, "Rename", USAGE)
  if (flags.new !== undefined) return { kind, from, to: flags.new }
  if (!canAsk(flags)) return yield* new UserError({ message: "No new name was given.", fix: USAGE })
  const to = yield* askText("New name", from)
  const others = process.argv.slice(3).filter((word) => word.startsWith("-"))
  yield* showRepeatCommand(["rename", kind, from, to, ...others])
  return { kind, from, to }
})

export const run = Effect.fnUntraced(function* (flags: RenameFlags) {
  const names = yield* chooseNames(flags)
  const changed = yield* changeProject(flags, (project) =>
    Effect.flatMap(planRenaming(project, names), (renaming) => withRenamedTool(project, renaming))
  )
  const { after, before, mentions } = changed.proposal
  const result = yield* changeReport(flags, changed, (verified) =>
    confirmRenamed(changed.project, after, verified)
  )
  const notes = [
    after.uri && `Its URI is still ${after.uri}. To change that too, edit ${after.file}.`,
    mentions.length > 0 && yellow(`These lines still name ${before.name}:\n${listed(mentions)}`)
  ].filter((note) => typeof note === "string")
  return {
    ...result,
    lines: [...result.lines, ...notes],
    data: { kind: after.kind, from: before.name, name: after.name, ...result.data, mentions }
  } satisfies Report
})
