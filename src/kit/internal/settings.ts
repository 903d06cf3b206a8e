/** Reads the kit's own settings, and says in one line what is wrong with any setting. */
import { Cause, Config, ConfigProvider, Data, Effect, Predicate, Result, SchemaIssue } from "effect"
import { truncate } from "../ToolFailure.ts"

/** The text of a setting. It is empty if the setting is not set. */
export const setting = (name: string): Effect.Effect<string> =>
  Effect.map(Effect.orDie(Config.withDefault(Config.String(name), "")), (text) => text.trim())

export const parseNames = (text: string): ReadonlyArray<string> => text.match(/[^\s,]+/g) ?? []

export const parseSwitch = (text: string): Result.Result<boolean, string> => {
  if (/^\s*(1|true|yes|on)\s*$/i.test(text)) return Result.succeed(true)
  if (/^\s*(0|false|no|off|)\s*$/i.test(text)) return Result.succeed(false)
  return Result.fail(`it must be 1 or 0, but is "${truncate(text)}".`)
}

/** A setting of the kit's own that stops the start. */
export class InvalidSetting extends Data.TaggedError("InvalidSetting")<{
  readonly message: string
}> {
  static of(name: string, why: string): InvalidSetting {
    return new InvalidSetting({ message: `The setting ${name} is not valid: ${why}` })
  }
}

const isConfigError = (error: unknown): error is Config.ConfigError =>
  Predicate.isTagged(error, "ConfigError")

/** One line that names the setting, and not its value, if a setting is what failed. */
export const settingFault = (
  cause: Cause.Cause<unknown>,
  config = ConfigProvider.fromEnv()
): string | undefined => {
  const error = Cause.squash(cause)
  if (error instanceof InvalidSetting) return error.message
  if (!isConfigError(error) || error.cause._tag !== "SchemaError") return undefined
  const [issue] = SchemaIssue.makeFormatterStandardSchemaV1()(error.cause.issue).issues
  if (!issue?.path?.length) return undefined
  const name = issue.path.join("_")
  return Effect.runSync(config.load([name]))?.value
    ? `The setting ${name} is not valid: ${issue.message.replace(/\s+/g, " ")}`
    : `The setting ${name} is not set.`
}

/** Finds that line in a server's stderr. */
export const findSettingFault = (
  stderr: string
): { readonly line: string; readonly name: string } | undefined => {
  const [line, name] = /^The setting (\S+) is not (?:set|valid).*/m.exec(stderr) ?? []
  return line && name ? { line, name } : undefined
}
