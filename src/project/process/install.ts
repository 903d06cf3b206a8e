import { Effect } from "effect"
import { UserError } from "../../UserError.ts"
import type { PackageManager } from "./packageManager.ts"
import type { Project } from "../Project.ts"
import { attempt } from "./run.ts"
import { inFolder } from "./shell.ts"

const ARGS: Readonly<Record<PackageManager, ReadonlyArray<string>>> = {
  npm: ["install", "--include=dev", "--no-audit", "--no-fund"],
  pnpm: ["install", "--no-frozen-lockfile"],
  yarn: ["install"],
  bun: ["install"]
}

/** The command line that takes a project from written to verified. */
export const finishCommand = ({ manifest, root }: Project): string =>
  inFolder(root, `${manifest.options.packageManager} install && create-effect-mcp verify`)

export const notInstalled = (project: Project): UserError =>
  new UserError({
    message: "The project's dependencies are not installed.",
    fix: `Run: ${finishCommand(project)}`
  })

/** Installs the project's dependencies with its package manager. */
export const install = Effect.fnUntraced(function* (
  project: Project
): Effect.fn.Return<void, UserError> {
  const { manifest, root } = project
  const command = manifest.options.packageManager
  // Everything is a development dependency, and on CI Yarn would refuse to write the lock file.
  const env = { NODE_ENV: undefined, YARN_ENABLE_IMMUTABLE_INSTALLS: "false" }
  const runWith = (extra: ReadonlyArray<string>) =>
    attempt({ command, args: [...ARGS[command], ...extra], cwd: root, env })

  // Versions are exact, so cached metadata will do, unless it is older than one of them.
  let outcome = yield* runWith(command === "npm" ? ["--prefer-offline"] : [])
  if (!outcome.ok && outcome.output.includes("ETARGET")) outcome = yield* runWith([])
  if (outcome.ok) return
  return yield* new UserError({
    message: `${command} install failed. The project's files are kept.`,
    output: outcome.output,
    fix: `Retry with: ${finishCommand(project)}`
  })
})
