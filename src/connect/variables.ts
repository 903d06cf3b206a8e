/** The variables of an entry: those that the user named, and the settings that the server requires. */
import { Array, Effect, Predicate, Record } from "effect"
import { isReference } from "../kit/guard/McpGuard.ts"
import { type JsonObject, list, record } from "../kit/internal/json.ts"
import { UserError } from "../UserError.ts"
import type { Wanted } from "./entry.ts"

export interface Variables {
  /** Named with `--env NAME`. */
  readonly env: ReadonlyArray<string>
  /** Given with `--env NAME=VALUE`. */
  readonly values: Readonly<Record<string, string>>
  /** Required by `.env.example`, and not named. They yield to what an entry already says. */
  readonly implied: ReadonlyArray<string>
}

export const parseVariables = Effect.fnUntraced(function* (
  typed: ReadonlyArray<string>,
  required: ReadonlyArray<string>,
  { client, scope }: Pick<Wanted, "client" | "scope">
): Effect.fn.Return<Variables, UserError> {
  const given = new Map<string, string | undefined>()
  // No message shows what follows an equals sign, which may be a secret.
  for (const word of typed) {
    const [, name, value] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(word) ?? []
    if (name === undefined) {
      return yield* new UserError({
        message: `--env takes the name of a variable, not "${word.replace(/=.*/s, "=…")}".`,
        fix: "Write --env NAME, or --env NAME=VALUE."
      })
    }
    if (value !== undefined && scope === "project") {
      return yield* new UserError({
        message: `The value of ${name} would land in a project file, which others get too.`,
        fix: "Put it in .env, which a project entry reads, or add --scope user."
      })
    }
    if (scope === "project" && client.forward === undefined) {
      return yield* new UserError({
        message: `${client.label} cannot refer to a variable, and its value would land in a project file.`,
        fix: `Put ${name} in .env, which a project entry reads, or add --scope user.`
      })
    }
    const sign = client.variable?.exec(value ?? "")?.[0][0]
    if (sign !== undefined) {
      return yield* new UserError({
        message: `${client.label} would read the "${sign}" in the value of ${name} as a variable.`,
        fix: `Set it where ${client.label} starts, and pass only the name: --env ${name}`
      })
    }
    given.set(name, value)
  }
  return {
    env: [...given.keys()].filter((name) => given.get(name) === undefined),
    values: Record.filter(Object.fromEntries(given), Predicate.isString),
    implied: Array.difference(required, given.keys())
  }
})

/** The names whose values go into the file. */
export const copiedNames = ({ client, env, values }: Wanted): ReadonlyArray<string> => [
  ...(client.forward ? [] : env),
  ...Record.keys(values)
]

/** The fields of an entry that give the server its variables. */
export const variableFields = Effect.fnUntraced(function* (
  wanted: Wanted
): Effect.fn.Return<JsonObject, UserError> {
  const { client, env, host, implied, values } = wanted
  const referred = Array.union(env, implied)
  const references = referred.length > 0 ? client.forward?.(referred) : undefined
  const copied = copiedNames(wanted)
  const unset = copied.filter((name) => !Object.hasOwn(values, name) && !host.env[name])
  if (unset.length > 0) {
    return yield* new UserError({
      message: `${client.label} cannot refer to a variable, so its value must be copied, but this is not set: ${unset.join(", ")}.`,
      fix: `Set it in .env, or pass --env ${unset[0]}=VALUE.`
    })
  }
  if (copied.length === 0) return references ?? {}
  const copies = Record.fromIterableWith(copied, (name) => [name, values[name] ?? host.env[name]])
  return { ...references, env: { ...record(references?.["env"]), ...copies } }
})

/** The required settings for which an entry holds no value, by what is left to do about them. */
export const settingsLeft = (
  entry: JsonObject,
  required: ReadonlyArray<string>
): { readonly referred: ReadonlyArray<string>; readonly absent: ReadonlyArray<string> } => {
  const env = record(entry["env"])
  const isReferred = (name: string) =>
    name in env ? isReference(name, env[name]) : list(entry["env_vars"]).includes(name)
  return {
    referred: required.filter(isReferred),
    absent: required.filter((name) => !(name in env) && !isReferred(name))
  }
}
