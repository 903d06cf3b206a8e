import { join } from "node:path"
import { Effect } from "effect"
import { pathFrom, readIfExists } from "../disk.ts"
import { unscoped } from "../project/packageName.ts"
import type { Project } from "../project/Project.ts"
import { UserError } from "../UserError.ts"
import { serverEnvironment, stdioSettings } from "../verify/environment.ts"
import { devEntry } from "./devEntry.ts"
import { type ClientName, clients } from "./clients/index.ts"
import type { Scope, Wanted } from "./entry.ts"
import { thisHost } from "./Host.ts"
import { parseRemote } from "./remote.ts"
import { parseVariables } from "./variables.ts"

export interface Options {
  readonly client: ClientName
  readonly scope?: Scope | undefined
  readonly name?: string | undefined
  readonly env?: ReadonlyArray<string> | undefined
  readonly url?: string | undefined
  readonly oauth?: boolean | undefined
  readonly dev?: boolean | undefined
}

export interface Connection {
  readonly wanted: Wanted
  readonly name: string
  readonly file: string
  /** The settings without which the server does not start, less those that it reads from `.env`. */
  readonly needed: ReadonlyArray<string>
  /** Optional settings that `.env` changes. Without them the server starts, but on other data. */
  readonly changed: ReadonlyArray<string>
}

/** Settles which entry goes in which file. */
export const locate = Effect.fnUntraced(function* (
  project: Project,
  options: Options
): Effect.fn.Return<Connection, UserError> {
  const client = clients[options.client]
  const { dev, env = [], oauth = false, url } = options
  const scope = options.scope ?? (client.project && !dev ? "project" : "user")
  if (dev && (scope === "project" || url !== undefined)) {
    return yield* new UserError({
      message:
        url === undefined
          ? "A --dev entry holds paths of this machine, so it cannot go in a project file."
          : "A --dev entry starts the server over stdio, so it has no --url.",
      fix: url === undefined ? "Leave --scope out." : "To reach dev --http, pass only --url."
    })
  }
  // Where both would be in the user's one list, or the project's would hide it, it needs its own name.
  const suffix = dev && !client.privateTo ? "-dev" : ""
  const name = options.name ?? unscoped(project.name).replace(/[^\w-]/g, "-") + suffix
  if (!/^[a-z0-9][\w-]*$/i.test(name)) {
    return yield* new UserError({
      message: `Not every client takes ${JSON.stringify(name)} as the name of a server.`,
      fix: 'Pass --name with letters, digits, "_" and "-", starting with a letter or digit.'
    })
  }
  const host = yield* thisHost
  const fileIn = (folder: string): string | undefined => {
    const usual =
      scope === "user" ? client.userFile(host) : client.project && join(folder, client.project.file)
    const isJsonc = usual && client.takesJsonc && !host.exists(usual) && host.exists(`${usual}c`)
    return isJsonc ? `${usual}c` : usual
  }
  const inProject = fileIn(project.root)
  if (inProject === undefined) {
    return yield* new UserError({
      message: `${client.label} has no project scope.`,
      fix: "Leave --scope out."
    })
  }
  // A workspace is opened at its repository's root. An entry in the project's own file stays there.
  const folder =
    project.workspace && !(scope === "project" && readIfExists(inProject)?.includes(name))
      ? project.workspace.repository
      : project.root
  const file = fileIn(folder) ?? inProject
  const target = {
    client,
    host,
    scope,
    root: project.root,
    subfolder: folder === project.root ? "" : `${pathFrom(folder, project.root)}/`,
    dev: dev ? yield* devEntry(client, project.root) : undefined
  }

  if (url !== undefined) {
    const remote = yield* parseRemote(client, { url, env, oauth })
    return {
      wanted: { ...target, remote, env: [], values: {}, implied: [] },
      name,
      file,
      needed: [],
      changed: []
    }
  }
  if (oauth) {
    return yield* new UserError({
      message: "--oauth is for a server that is reached over HTTP.",
      fix: "Name it with --url."
    })
  }
  const declared = yield* stdioSettings(project)
  const required = declared.flatMap((it) => (it.required ? [it.name] : []))
  const variables = yield* parseVariables(env, dev ? [] : required, target)
  // Only now, so that nothing in .env moves the client's file.
  const { concealed: inDotenv, env: settings } = yield* serverEnvironment(project)
  return {
    wanted: { ...target, ...variables, host: { ...host, env: { ...host.env, ...settings } } },
    name,
    file,
    needed: required.filter((each) => (scope === "user" && !dev) || !inDotenv[each]),
    changed: declared
      .filter((it) => !it.required && inDotenv[it.name] && inDotenv[it.name] !== it.default)
      .map((it) => it.name)
  }
})
