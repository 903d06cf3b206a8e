import { Effect, Result } from "effect"
import { existsSync, readdirSync, statSync } from "node:fs"
import { join } from "node:path"
import { planProject } from "../../generate/project.ts"
import { apply } from "../../plan/apply.ts"
import type { Plan } from "../../plan/Plan.ts"
import { collision, collisionsOf, resolve, tryFiles } from "../../plan/resolve.ts"
import { initRepository } from "../../project/git.ts"
import { install } from "../../project/install.ts"
import type { Project } from "../../project/Project.ts"
import { step } from "../../Steps.ts"
import { UserError } from "../../UserError.ts"
import { dryRunReport, filesData, verify, warningLines } from "../changeReport.ts"
import { offerConnect } from "../connect/offerConnect.ts"
import type { Report } from "../report.ts"
import { count } from "../terminal/style.ts"
import { type CreateFlags, isInteractive, projectOptions } from "./options.ts"
import { servedData, summary } from "./summary.ts"

const refuseUsedFolder = (root: string, plan: Plan): Effect.Effect<void, UserError> =>
  tryFiles(`read ${root}`, () => {
    if (statSync(root, { throwIfNoEntry: false })?.isDirectory() === false) {
      throw new UserError({ message: `${root} is not a folder.`, fix: "Choose another name." })
    }
    // The build writes into dist/, so files there collide as much as those of the plan.
    const dist = join(root, "dist")
    const isDistUsed = existsSync(dist) && readdirSync(dist).length > 0
    const paths = [...collisionsOf(root, plan), ...(isDistUsed ? ["dist"] : [])]
    if (paths.length > 0) throw collision(root, paths)
  })

/** Loaded on demand: it holds this package's whole lock file. */
const lockFiles = (project: Project): Effect.Effect<Plan> =>
  project.manifest.options.packageManager === "npm"
    ? Effect.promise(async () => [(await import("../../generate/lockFile.ts")).lockFile(project)])
    : Effect.succeed([])

export const create = Effect.fnUntraced(function* (flags: CreateFlags) {
  const created = planProject(yield* projectOptions(flags))
  const { manifest, name, root } = created.project
  const { packageManager } = manifest.options
  const plan = [...created.plan, ...(yield* lockFiles(created.project))]
  yield* refuseUsedFolder(root, plan)
  const changes = yield* resolve(root, plan)
  const about = { name, directory: root, ...manifest.options, features: manifest.features }
  if (flags.dryRun) {
    const { data, lines } = dryRunReport(changes)
    return { lines, data: { ...about, ...data } } satisfies Report
  }

  yield* step("Write files", apply(root, changes), () => count(changes.length, "file"))
  const data = { ...about, files: filesData(changes), verified: false }
  const git = flags.noGit ? Effect.void : step("Git", initRepository(root), String)
  if (flags.noInstall) {
    yield* git
    return { lines: summary(created, undefined), data } satisfies Report
  }

  const outcome = yield* Effect.all(
    [git, step("Install", install(created.project), () => packageManager)],
    {
      concurrency: 2
    }
  ).pipe(Effect.andThen(verify(created.project)), Effect.result)
  if (Result.isFailure(outcome)) return { lines: [], data, error: outcome.failure } satisfies Report
  const verified = outcome.success
  const connected = isInteractive(flags) ? yield* offerConnect(created.project) : []
  return {
    lines: [...connected, ...warningLines(verified), ...summary(created, verified)],
    data: { ...data, verified: true, served: servedData(verified), findings: verified.findings }
  } satisfies Report
})
