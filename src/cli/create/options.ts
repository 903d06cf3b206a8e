import { Effect } from "effect"
import { homedir } from "node:os"
import { basename, resolve } from "node:path"
import { joinWorkspace } from "../../create/workspace.ts"
import { parseFeatures } from "../../generate/feature.ts"
import type { ProjectOptions } from "../../generate/project.ts"
import type { PackageManager } from "../../project/process/packageManager.ts"
import {
  DEFAULT_NAME,
  derivePackageName,
  isPackageName,
  NAME_RULE,
  unscoped
} from "../../project/packageName.ts"
import { UserError } from "../../UserError.ts"
import type { OpenApiFlags } from "../add-openapi/flags.ts"
import { canAsk } from "../terminal/questions.ts"
import { ask } from "./questions.ts"

export interface CreateFlags extends OpenApiFlags {
  readonly dir: string | undefined
  readonly name: string | undefined
  readonly description: string | undefined
  readonly template: ProjectOptions["template"] | undefined
  readonly pm: PackageManager | undefined
  readonly with: ReadonlyArray<string>
  readonly openapi: string | undefined
  readonly apiName: string | undefined
  readonly noInstall: boolean
  readonly noGit: boolean
  readonly yes: boolean
  readonly dryRun: boolean
}

export const isInteractive = (flags: CreateFlags): boolean => !flags.yes && canAsk(flags)

/** The flags, with the user's answers to what they leave open. */
export const withAnswers = Effect.fnUntraced(function* (flags: CreateFlags) {
  if (flags.name !== undefined && !isPackageName(flags.name)) {
    return yield* new UserError({
      message: `"${flags.name}" is not a valid package name.`,
      fix: NAME_RULE
    })
  }
  // Time-zone tools beside someone's API would be noise.
  const preset: CreateFlags =
    flags.openapi === undefined ? flags : { ...flags, template: flags.template ?? "empty" }
  return isInteractive(preset) ? yield* ask(preset) : preset
})

/** The options for a new project, from flags and defaults. */
export const projectOptions = Effect.fnUntraced(function* (flags: CreateFlags) {
  const dir = flags.dir ?? (flags.name ? unscoped(flags.name) : flags.yes ? DEFAULT_NAME : "")
  if (dir.trim() === "") {
    return yield* new UserError({
      message: "No folder was named.",
      fix: "Name one: create-effect-mcp my-server"
    })
  }

  const [, scope, scopedFolder] = /^@([^\\/]+)\/([^\\/]+)$/.exec(dir) ?? []
  // No shell has expanded a "~" that was typed at a prompt.
  const root = resolve(scopedFolder ?? dir.replace(/^~(?=[\\/]|$)/, homedir))
  const derived = derivePackageName(basename(root))
  return {
    root,
    name: flags.name ?? (scope === undefined ? derived : `@${derivePackageName(scope)}/${derived}`),
    description: flags.description,
    template: flags.template ?? "starter",
    features: yield* parseFeatures(flags.with),
    ...(yield* joinWorkspace(root, flags.pm))
  } satisfies ProjectOptions
})
