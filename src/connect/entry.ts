/** What a client's configuration says about one server. */
import { Array, Effect, Predicate, Record } from "effect"
import { isReference } from "../kit/guard/McpGuard.ts"
import { type JsonObject, list, record } from "../kit/internal/json.ts"
import { UserError } from "../UserError.ts"
import type { Client } from "./Client.ts"
import type { Host } from "./Host.ts"
import { addedArguments, launch } from "./launch.ts"
import { type Remote, TOKEN_VARIABLE } from "./remote.ts"
import { variableFields, type Variables } from "./variables.ts"

export type Scope = "project" | "user"

export interface Wanted extends Variables {
  readonly client: Client
  readonly host: Host
  readonly scope: Scope
  /** The project's folder. */
  readonly root: string
  /** The way to it from the folder of a project file, such as `packages/server/`. */
  readonly subfolder?: string | undefined
  /** For an entry that starts `dev`: this program's path, and the keys above the client's own key. */
  readonly dev?: { readonly program: string; readonly within: ReadonlyArray<string> } | undefined
  /** Absent for a stdio entry. */
  readonly remote?: Remote | undefined
}

const TRANSPORT_KEYS = new Set(
  "type command args env env_vars cwd url serverUrl headers bearer_token_env_var".split(" ")
)

export const entryFor = Effect.fnUntraced(function* (
  wanted: Wanted
): Effect.fn.Return<JsonObject, UserError> {
  const { client, host, remote, scope } = wanted
  if (remote) return remote.entry
  const paths =
    scope === "user" ? [host.node, wanted.root, wanted.dev?.program] : [wanted.subfolder]
  for (const path of paths.filter(Predicate.isString)) {
    const sign = client.variable?.exec(path)?.[0][0]
    if (sign === undefined) continue
    return yield* new UserError({
      message: `${client.label} would read the "${sign}" in ${path} as a variable.`,
      fix: `Rename the folder${client.project && scope === "user" ? ", or use --scope project" : ""}.`
    })
  }
  return { ...client.fields, ...launch(wanted), ...(yield* variableFields(wanted)) }
})

export const isStdio = (entry: JsonObject): boolean => "command" in entry

const authorization = (entry: JsonObject): string =>
  String(entry.bearer_token_env_var ?? record(entry.headers).Authorization ?? "")

/**
 * Whether an entry leads to this project's server, whoever wrote it: it starts the bundle, has the
 * wanted URL, or sends the kit's token.
 */
export const isOurs = (entry: unknown, wanted: Wanted): entry is JsonObject => {
  if (!Predicate.isObject(entry)) return false
  if (isStdio(entry)) return addedArguments(list(entry.args), wanted) !== undefined
  const { remote } = wanted
  return (
    (remote !== undefined && (entry.url ?? entry.serverUrl) === remote.url) ||
    new RegExp(`\\b${TOKEN_VARIABLE}\\b`).test(authorization(entry))
  )
}

const refersToToken = (header: unknown): boolean => /^Bearer \$?\{[\w:]+\}$/.test(String(header))

/** Whether our entry holds values or arguments that an entry of the other transport has no place for. */
export const hasOwnValues = (entry: JsonObject, wanted: Wanted): boolean =>
  Object.values(addedArguments(list(entry.args), wanted) ?? {}).flat().length > 0 ||
  Object.entries(record(entry.env)).some(([name, value]) => !isReference(name, value)) ||
  !Object.values(record(entry.headers)).every(refersToToken)

const refreshedStdio = (existing: JsonObject, entry: JsonObject, wanted: Wanted): JsonObject => {
  const merged = { ...entry, ...existing }
  const added = addedArguments(list(existing.args), wanted)
  // Node's path changes with its version. Any other command, such as a wrapper, was the user's choice.
  if (added && /(^|[\\/])node(js|\.exe)?$/i.test(String(existing.command))) {
    merged.command = entry.command
    merged.args = [...added.before, ...list(entry.args), ...added.after]
  }
  const env = record(existing.env)
  const isWanted = (name: unknown) =>
    !wanted.implied.some((each) => each === name && each in env && env[each] !== `\${${each}}`)
  if (Predicate.isObject(existing.env) && Predicate.isObject(entry.env))
    merged.env = { ...existing.env, ...Record.filter(entry.env, (_, name) => isWanted(name)) }
  if (Array.isArray(entry.env_vars)) {
    merged.env_vars = Array.union(list(existing.env_vars), entry.env_vars.filter(isWanted))
    if (!("env_vars" in existing) && !entry.env_vars.some(isWanted)) delete merged.env_vars
  }
  return merged
}

const refreshedHttp = (existing: JsonObject, entry: JsonObject): JsonObject => {
  const { bearer_token_env_var: _variable, headers: ownHeaders, ...kept } = existing
  const { headers: ourHeaders, tools: _tools, ...address } = entry
  const headers = {
    ...record(ourHeaders),
    ...Record.filter(
      record(ownHeaders),
      (value, name) => name !== "Authorization" || !refersToToken(value)
    )
  }
  const { headers: _headers, ...merged } = { ...entry, ...kept, ...address }
  return Object.keys(headers).length > 0 ? { ...merged, headers } : merged
}

/** Brings our own entry up to date, and keeps the arguments, variables and settings added to it. */
export const refreshed = (existing: JsonObject, entry: JsonObject, wanted: Wanted): JsonObject => {
  if (isStdio(existing) !== isStdio(entry))
    return { ...entry, ...Record.filter(existing, (_, key) => !TRANSPORT_KEYS.has(key)) }
  return isStdio(entry) ? refreshedStdio(existing, entry, wanted) : refreshedHttp(existing, entry)
}
