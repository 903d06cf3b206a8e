/** The settings with which a command starts the project's own server. */
import { Effect, Record } from "effect"
import { join } from "node:path"
import { featuresNamed, withNeeds } from "../generate/feature.ts"
import { readDotenv } from "../kit/dotenv.ts"
import { findSettingFault } from "../kit/internal/settings.ts"
import type { Command } from "../kit/testing/McpProcess.ts"
import type { Project } from "../project/Project.ts"
import { declaredSettings, type InstallSetting } from "../project/settings/declaredSettings.ts"
import { tryFiles } from "../tryFiles.ts"
import type { UserError } from "../UserError.ts"

export interface Environment {
  /** What `.env.example` declares or `.env` holds, with the shell's value where it has one. */
  readonly env: Record<string, string>
  /** The values in `.env`, which no report may show. */
  readonly concealed: Record<string, string>
}

/** A deployment's issuer, public URL or collector would shut a probe out, or hear of it. */
export const isDeploymentSetting = (name: string): boolean => /^(MCP|OTEL)_/.test(name)

/** The project's entries that serve MCP over HTTP. */
const httpEntries = ({ manifest }: Project): ReadonlyArray<string> =>
  featuresNamed(manifest.features)
    .flatMap(({ probe }) => probe?.httpEntry ?? [])
    .filter((entry) => entry in manifest.entries)

/** The settings that someone who installs the stdio server is asked for. */
export const stdioSettings = (
  project: Project
): Effect.Effect<ReadonlyArray<InstallSetting>, UserError> => {
  const onlyOverHttp = featuresNamed(project.manifest.features)
    .filter((feature) => withNeeds(feature).some(({ probe }) => probe?.httpEntry))
    .flatMap(({ settings = [] }) => settings.map(({ name }) => name))
  return Effect.map(declaredSettings(project), (settings) =>
    settings.filter(({ name }) => !onlyOverHttp.includes(name))
  )
}

export const serverEnvironment = Effect.fnUntraced(function* (
  project: Project,
  entry = "main"
): Effect.fn.Return<Environment, UserError> {
  const file = join(project.root, ".env")
  const values = yield* tryFiles(`read ${file}`, () => readDotenv(file))
  const declared = (yield* stdioSettings(project)).map(({ name }) => name)
  const isHttp = httpEntries(project).includes(entry)
  const others = Record.keys(values).filter((name) => !(isHttp && isDeploymentSetting(name)))
  const entries = [...declared, ...others].flatMap((name) => {
    const value = process.env[name] || values[name]
    return value ? [[name, value] as const] : []
  })
  return { env: Object.fromEntries(entries), concealed: values }
})

/** What to do, if the server's stderr says that a setting stopped it. Its command tells who set that. */
export const settingFix = (
  stderr: string,
  isProject = true,
  { concealed, env }: Pick<Command, "concealed" | "env"> = {}
): string | undefined => {
  const name = findSettingFault(stderr)?.name
  if (name === undefined) return undefined
  const isByFlag =
    env?.[name] !== undefined && env[name] !== (process.env[name] || concealed?.[name])
  if (isByFlag) return `Correct --env ${name}=VALUE.`
  if (!isProject) return `Pass --env ${name}=VALUE.`
  return process.env[name]
    ? `Correct ${name} in your shell, or unset it there and set it in .env.`
    : `Set ${name} in .env, in the project's folder.`
}
