/** Runs a project's own compiler and bundler. */
import { Effect, Predicate } from "effect"
import { SECOND_EFFECT } from "../kit/build/packages.ts"
import { notInstalled } from "../project/process/install.ts"
import { installedBin } from "../project/process/installed.ts"
import { runScript } from "../project/process/packageManager.ts"
import type { Project } from "../project/Project.ts"
import { run } from "../project/process/run.ts"
import { inFolder } from "../project/process/shell.ts"
import { step } from "../Steps.ts"
import { UserError } from "../UserError.ts"

export const retry = ({ root }: Project): string =>
  `Retry with: ${inFolder(root, "create-effect-mcp verify")}`

const runBin = (
  project: Project,
  message: string,
  name: string,
  command: string,
  args: ReadonlyArray<string>
) =>
  Effect.suspend(() => {
    const { root } = project
    const bin = installedBin(root, name, command)
    if (bin !== undefined) {
      return run(
        { command: process.execPath, args: [bin, ...args], cwd: root },
        { message, fix: retry(project) }
      )
    }
    return Effect.fail(notInstalled(project))
  })

export const typeCheck = (project: Project): Effect.Effect<unknown, UserError> =>
  step(
    "Type-check",
    runBin(project, "The type check failed.", "typescript", "tsc", ["--pretty", "false"])
  )

/** It explains the type errors that come with it, so it is reported in their place. */
export const isSecondEffect = ({ message }: UserError): boolean => message.startsWith(SECOND_EFFECT)

/** The kit's own message, without the bundler's words around it. */
const plainly = (error: UserError): UserError => {
  const message = new RegExp(`${SECOND_EFFECT}.*`).exec(error.output ?? "")?.[0]
  return message === undefined ? error : new UserError({ message, fix: error.fix })
}

const runBuild = (project: Project): Effect.Effect<unknown, UserError> => {
  const { manifest, packageJson, root } = project
  const { scripts } = packageJson
  const message = "The build failed."
  // Starting a package manager takes longer than the build, so it is used only for a script of the user's.
  if (Predicate.isObject(scripts) && scripts["build"] === "rolldown -c") {
    return runBin(project, message, "rolldown", "rolldown", ["-c"])
  }
  const command = manifest.options.packageManager
  const fix = `Retry with: ${inFolder(root, runScript(command, "build"))}`
  return run({ command, args: ["run", "build"], cwd: root }, { message, fix })
}

export const build = (project: Project): Effect.Effect<unknown, UserError> =>
  step("Build", Effect.mapError(runBuild(project), plainly))
