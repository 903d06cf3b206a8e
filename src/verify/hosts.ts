/** Runs dist/fetch.js for a probe, which has no port of its own: on Node, or in workerd. */
import { Effect, Record, type Scope } from "effect"
import { writeFileSync } from "node:fs"
import { delimiter, dirname, join } from "node:path"
import { emptyFolder, foldersUpFrom } from "../disk.ts"
import { http } from "../generate/features/http.ts"
import { McpTestError } from "../kit/testing/JsonRpcPeer.ts"
import type { Command } from "../kit/testing/McpProcess.ts"
import { installedBin } from "../project/process/installed.ts"
import { isDeploymentSetting } from "./environment.ts"
import type { HttpCommand } from "./probeCommands.ts"

/** What an app does to mount the handler. Its one argument is the bundle. */
const NODE_HOST = `
import { createServer } from "node:http"
import { Readable } from "node:stream"
import { pipeline } from "node:stream/promises"
import { pathToFileURL } from "node:url"
const { default: handler } = await import(pathToFileURL(process.argv[1]))
createServer(async (incoming, outgoing) => {
  const { headers, method, url } = incoming
  const body = method === "POST" ? Readable.toWeb(incoming) : null
  const init = { method, headers, body, duplex: "half" }
  const response = await handler.fetch(new Request("http://" + headers.host + url, init))
  outgoing.writeHead(response.status, Object.fromEntries(response.headers))
  await pipeline(response.body ?? [], outgoing).catch(() => {})
}).listen(process.env.PORT, process.env.HOST)
`

/** With these, wrangler sends nothing to Cloudflare and asks npm for no newer version. */
export const WRANGLER_OFFLINE: Readonly<Record<string, string>> = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  DO_NOT_TRACK: "1"
}

const cannotStart = (message: string) => new McpTestError({ reason: "ServerStopped", message })

/** Wrangler gets an empty home and no inherited variables, so it has no account to reach. */
const inWorkerd = Effect.fnUntraced(function* ({ concealed, cwd = ".", env = {} }: Command) {
  const wrangler = installedBin(cwd, "wrangler", "wrangler")
  if (wrangler === undefined)
    return yield* cannotStart("wrangler is not installed. Install the project's dependencies.")
  const home = yield* Effect.mapError(emptyFolder, ({ message }) => cannotStart(message))
  // In place of .env and .dev.vars, whose settings for a deployment would shut the probe out.
  const noSettings = join(home, "empty.env")
  writeFileSync(noSettings, "")
  const unset = (http.settings ?? []).map(({ name }) => name).filter(isDeploymentSetting)
  const bins = foldersUpFrom(cwd).map((folder) => join(folder, "node_modules", ".bin"))
  const flags = {
    ip: env["HOST"],
    port: env["PORT"],
    "inspector-port": "0",
    // Otherwise requests would carry the host of the Worker's route.
    "local-upstream": "localhost",
    "env-file": noSettings,
    "persist-to": home
  }
  return {
    command: process.execPath,
    args: [
      wrangler,
      "dev",
      "--local",
      ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)
    ],
    cwd,
    concealed,
    extendEnv: false,
    env: {
      ...Object.fromEntries(unset.map((name) => [name, ""])),
      ...Record.filter(env, (value) => value !== undefined),
      ...Record.filter(process.env, (_, name) =>
        /^(SystemRoot|ComSpec|PATHEXT|TMPDIR|TEMP)$/i.test(name)
      ),
      ...WRANGLER_OFFLINE,
      CLOUDFLARE_INCLUDE_PROCESS_ENV: "true",
      NO_COLOR: "1",
      PATH: [...bins, dirname(process.execPath), process.env["PATH"]].join(delimiter),
      HOME: home,
      USERPROFILE: home,
      XDG_CONFIG_HOME: home
    }
  }
})

/** The command that serves an entry on the `HOST` and `PORT` of its settings. */
export const inHost = ({
  host,
  ...command
}: HttpCommand): Effect.Effect<Command, McpTestError, Scope.Scope> => {
  if (host === "workers") return inWorkerd(command)
  const mount = host === "fetch" ? ["--input-type=module", "--eval", NODE_HOST] : []
  return Effect.succeed({ ...command, args: [...mount, ...(command.args ?? [])] })
}
