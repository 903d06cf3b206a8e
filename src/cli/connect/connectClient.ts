import { existsSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { locate, type Options, printed, write } from "../../connect/connect.ts"
import { diff } from "../../plan/diff.ts"
import { runScript } from "../../project/packageManager.ts"
import type { Project } from "../../project/Project.ts"
import { inFolder } from "../../project/shell.ts"
import { UserError } from "../../UserError.ts"
import type { Report } from "../report.ts"
import { bold, yellow } from "../terminal/style.ts"

export interface ConnectFlags extends Options {
  readonly print?: boolean
  readonly remove?: boolean
  readonly force?: boolean
  readonly dryRun?: boolean
}

export const connectClient = Effect.fnUntraced(function* (
  project: Project,
  flags: ConnectFlags
): Effect.fn.Return<Report, UserError> {
  const { dryRun = false, force = false, print, remove = false } = flags
  if (print && remove)
    return yield* new UserError({
      message: "--print and --remove cannot be combined.",
      fix: "To preview a removal, use --remove --dry-run."
    })
  const connection = yield* locate(project, flags)
  const { copiesValues, file, name, wanted } = connection
  const about = { client: flags.client, scope: wanted.scope, name, file }
  if (print) {
    const text = yield* printed(connection)
    return { lines: [text.trimEnd()], data: { ...about, text } }
  }

  const { action, change } = yield* write(connection, { dryRun, force, remove })
  const data = { ...about, action }
  if (change === undefined)
    return {
      lines: [
        `${file} ${remove ? "has no" : "already has the"} server ${bold(name)}. Nothing changed.`
      ],
      data
    }
  const outcome = `${action} ${remove ? "from" : "in"} ${file}`
  if (dryRun) {
    const shown = change.secret && !remove ? yield* printed(connection) : diff(change)
    return {
      lines: [shown, `Dry run: ${bold(name)} would be ${outcome}. Nothing was written.`],
      data: { ...data, dryRun, diff: shown }
    }
  }
  const done = `The server ${bold(name)} was ${outcome}.`
  if (remove) return { lines: [done], data }
  const build = inFolder(project.root, runScript(project.manifest.options.packageManager, "build"))
  const notes = [
    ...(copiesValues
      ? [
          `${wanted.client.label} cannot refer to variables, so the file now holds the value of ${wanted.env.join(", ")}.`
        ]
      : []),
    ...(existsSync(join(project.root, "dist", "main.js"))
      ? []
      : [`The server is not built yet. Run: ${build}`])
  ]
  return { lines: [done, ...notes.map(yellow), wanted.client.next], data: { ...data, notes } }
})
