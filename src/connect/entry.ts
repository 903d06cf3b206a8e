/** What a client's configuration says about one server. */
import { Array, Effect, Predicate } from "effect"
import type { JsonObject } from "../kit/json.ts"
import { UserError } from "../UserError.ts"
import { type Client, type Host, pathOn } from "./Client.ts"

export type Scope = "project" | "user"

export interface Wanted {
  readonly client: Client
  readonly host: Host
  readonly scope: Scope
  /** The project's folder. */
  readonly root: string
  /** The names of the variables that the server needs. */
  readonly env: ReadonlyArray<string>
}

const bundle = "dist/main.js"

const bundlePath = ({ client, host, root, scope }: Wanted) =>
  scope === "project" ? `${client.project?.root}${bundle}` : pathOn(host, root, bundle)

const environment = Effect.fnUntraced(function* ({ client, env, host }: Wanted) {
  const invalid = env.find((name) => !/^[A-Za-z_]\w*$/.test(name))
  if (invalid !== undefined) {
    return yield* new UserError({
      // What follows an equals sign is probably a secret.
      message: `--env takes the name of a variable, not "${invalid.replace(/=.*/s, "=…")}".`,
      fix: "Set the variable in your environment, and pass only its name: --env API_KEY"
    })
  }
  if (env.length === 0) return {}
  if (client.forward) return client.forward(Array.dedupe(env))
  const unset = env.filter((name) => !host.env[name])
  if (unset.length > 0) {
    return yield* new UserError({
      message: `${client.label} cannot refer to a variable, so its value must be copied, but this is not set: ${unset.join(", ")}.`,
      fix: "Set it in this shell, then run the command again."
    })
  }
  return { env: Object.fromEntries(env.map((name) => [name, host.env[name]])) }
})

export const entryFor = Effect.fnUntraced(function* (
  wanted: Wanted
): Effect.fn.Return<JsonObject, UserError> {
  const { client, host, scope } = wanted
  const expanded =
    scope === "user" && [host.node, wanted.root].find((path) => client.variable?.test(path))
  if (expanded) {
    return yield* new UserError({
      message: `${client.label} would read the "$" in ${expanded} as a variable.`,
      fix: "Rename the folder, or use --scope project."
    })
  }
  const command = scope === "project" ? "node" : host.node
  return { ...client.fields, command, args: [bundlePath(wanted)], ...(yield* environment(wanted)) }
})

/** Whether an entry starts this project's bundle, whoever wrote it. */
export const isOurs = (entry: unknown, wanted: Wanted): entry is JsonObject => {
  const spellings = [bundlePath(wanted), pathOn(wanted.host, wanted.root, bundle)]
  if (wanted.scope === "project") spellings.push(bundle, `./${bundle}`)
  return (
    Predicate.isObject(entry) &&
    Array.isArray(entry.args) &&
    Array.intersection(entry.args, spellings).length > 0
  )
}

/** Brings our own entry up to date, and keeps the arguments, variables and settings added to it. */
export const refreshed = (existing: JsonObject, entry: JsonObject): JsonObject => {
  const merged = { ...entry, ...existing }
  // Node's path changes with its version.
  // Any other command, such as a wrapper, was the user's choice.
  if (/(^|[\\/])node(js|\.exe)?$/i.test(String(existing.command))) merged.command = entry.command
  if (Predicate.isObject(existing.env) && Predicate.isObject(entry.env))
    merged.env = { ...existing.env, ...entry.env }
  if (Array.isArray(existing.env_vars) && Array.isArray(entry.env_vars))
    merged.env_vars = Array.union(existing.env_vars, entry.env_vars)
  return merged
}
