/** What is left to do before a client can use an entry. */
import { existsSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { isLoopback } from "../kit/http/hosts.ts"
import type { JsonObject } from "../kit/internal/json.ts"
import { SERVER_ENTRY } from "../project/Manifest.ts"
import { runScript } from "../project/process/packageManager.ts"
import { inFolder } from "../project/process/shell.ts"
import type { Project } from "../project/Project.ts"
import { requireCurrentKit } from "../change/kitVersion.ts"
import type { Client } from "./Client.ts"
import type { Connection, Options } from "./locate.ts"
import type { Remote } from "./remote.ts"
import { copiedNames, settingsLeft } from "./variables.ts"

const those = (...notes: ReadonlyArray<string | false>) => notes.filter((note) => note !== false)

const tokenNotes = ({ http, label }: Client, { token, url }: Remote): ReadonlyArray<string> => {
  if (token === undefined) return []
  const { hostname, protocol } = new URL(url)
  return those(
    http?.token
      ? `Set ${token} to the server's token where ${label} starts. If the server signs users in with OAuth, add --oauth instead.`
      : `${label} cannot refer to a variable, so the entry sends no token, and ${label} offers to sign in. For a fixed token, add an Authorization header to the entry in your user settings.`,
    protocol === "http:" &&
      !isLoopback(hostname) &&
      "The token will cross the network unencrypted. Use an https URL."
  )
}

/** The variables that the entry still needs. */
export const variableNotes = (
  { changed, needed, wanted }: Connection,
  options: Options,
  entry: JsonObject
): ReadonlyArray<string> => {
  const { client, remote, scope } = wanted
  if (remote) return tokenNotes(client, remote)
  const { absent, referred } = settingsLeft(entry, needed)
  if (scope === "project" || wanted.dev) {
    return those(
      absent.length > 0 && `Set ${absent.join(", ")} in .env, in the project's folder.`,
      referred.length > 0 &&
        `Set ${referred.join(", ")} in .env, in the project's folder, or where ${client.label} starts.`
    )
  }
  const again = (names: ReadonlyArray<string>, suffix = "") =>
    [
      `create-effect-mcp connect ${options.client}`,
      ...(client.project ? ["--scope user"] : []),
      ...(options.name ? [`--name ${options.name}`] : []),
      ...names.map((name) => `--env ${name}${suffix}`)
    ].join(" ")
  const lost = settingsLeft(entry, changed).absent
  return those(
    lost.length > 0 &&
      `.env sets ${lost.join(", ")}, but a user entry does not read .env, so the server will use its default. To hand it on: ${again(lost)}`,
    absent.length > 0 &&
      `The server will not start without ${absent.join(", ")}. To copy from .env or this shell: ${again(absent)}`,
    referred.length > 0 &&
      `Set ${referred.join(", ")} where ${client.label} starts, since a user entry does not read .env. Or store a value in the entry: ${again(referred, "=VALUE")}`
  )
}

/** What there is to know once a stdio entry has been written. */
export const projectNotes = Effect.fnUntraced(function* (project: Project, { wanted }: Connection) {
  if (wanted.remote) return []
  const { manifest, root } = project
  const build = inFolder(root, runScript(manifest.options.packageManager, "build"))
  const copied = copiedNames(wanted)
  const holdsValues = copied.length > 0 && `The file now holds the value of ${copied.join(", ")}.`
  if (wanted.dev) {
    return those(
      holdsValues,
      /[\\/](_npx|dlx|bunx-[^\\/]*)[\\/]/.test(wanted.dev.program) &&
        "The entry starts a temporary copy of create-effect-mcp. Install it, and run this command again, to have an entry that lasts.",
      !wanted.client.privateTo &&
        `If ${wanted.client.label} also has this server's usual entry, turn that one off while you develop: it runs the last build.`
    )
  }
  const readsDotenv = wanted.scope === "project" && existsSync(join(root, ".env"))
  return those(
    holdsValues,
    !existsSync(join(root, SERVER_ENTRY)) && `The server is not built yet. Run: ${build}`,
    readsDotenv &&
      (yield* Effect.isFailure(requireCurrentKit(manifest))) &&
      "The project's kit is not this version's, and may not read .env. Run: create-effect-mcp upgrade"
  )
})
