/** Serves a project, and swaps in a new server on each save while its clients stay connected. */
import { Effect, Record, type Scope } from "effect"
import { realpathSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import type { Readable } from "node:stream"
import { readDotenv } from "../kit/dotenv.ts"
import { divertStdout, isReference } from "../kit/guard/McpGuard.ts"
import * as formats from "../kit/http/formats.ts"
import { hostnameOf } from "../kit/http/hosts.ts"
import { listen } from "../listen.ts"
import { notInstalled } from "../project/process/install.ts"
import { installedPackage } from "../project/process/installed.ts"
import type { Project } from "../project/Project.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { Builder } from "./build/Builder.ts"
import type { Tell } from "./DevEvent.ts"
import { mirrorTo, showMirrored } from "./mirror.ts"
import { HttpRelay } from "./relay/http/HttpRelay.ts"
import { StdioRelay } from "./relay/StdioRelay.ts"
import { type Relay, Reloader } from "./server/Reloader.ts"
import type { Launch } from "./server/ServerProcess.ts"
import { TypeCheck } from "./TypeCheck.ts"
import { makeWorkFolder, remove } from "./workFolder.ts"

interface Client {
  readonly input: Readable
  readonly write: (line: string) => void
}

export interface DevOptions {
  /** A client in this process, in place of the one on stdio. */
  readonly client?: Client
  readonly http: boolean
  readonly inspectPort: number | undefined
  /** A person is watching, and also sees the calls of each `dev` that a client has started. */
  readonly inTerminal: boolean
  readonly tell: Tell
}

const dotenvOf = (root: string): Record<string, string> => readDotenv(join(root, ".env"))

/** The shell's value wins over the one in `.env`, as in every command. */
const environmentOf = (values: Record<string, string>): NodeJS.ProcessEnv => {
  const isSet = (name: string, own = process.env[name]) => own && !isReference(name, own)
  return { ...process.env, ...Record.filter(values, (_, name) => !isSet(name)) }
}

const startReloader = Effect.fnUntraced(function* (
  root: string,
  source: string,
  relay: Relay,
  launch: () => Launch,
  { inspectPort, inTerminal, tell: show }: DevOptions
): Effect.fn.Return<Reloader, UserError, Scope.Scope> {
  const workFolder = yield* Effect.acquireRelease(
    tryFiles(`make a folder in ${root}`, () => makeWorkFolder(root)),
    (folder) => Effect.sync(() => remove(folder))
  )
  if (inTerminal) {
    const showing = tryFiles(`write in ${workFolder}`, () => showMirrored(root, show))
    yield* Effect.acquireRelease(showing, Effect.sync)
  }
  const types = new TypeCheck(root, show)
  const tell: Tell = (event) => {
    if (event.type === "ready") types.schedule()
    show(event)
  }
  const builder = new Builder({
    root,
    source,
    workFolder,
    forDebugger: inspectPort !== undefined,
    onWarning: (text) => tell({ type: "log", text })
  })
  const onChange = () => types.cancel()
  const reloader = new Reloader({ root, builder, launch, inspectPort, tell, onChange }, relay)
  yield* Effect.addFinalizer(() => Effect.promise(() => (types.close(), reloader.close())))
  void reloader.watch()
  return reloader
})

const clientOnStdio = (): Client => {
  // The project's build plugins run in this process, and may print.
  const write = divertStdout()
  return { input: process.stdin, write: (line) => write(`${line}\n`, () => {}) }
}

const serveStdio = Effect.fnUntraced(function* (root: string, source: string, options: DevOptions) {
  const { input, write } = options.client ?? clientOnStdio()
  const relay = new StdioRelay(write, options.tell)
  const tell: Tell = (event) => {
    if (event.type === "types" && event.errors) relay.warn(`Type errors:\n${event.errors}`)
    options.tell(event)
  }
  const launch = (): Launch => {
    const concealed = dotenvOf(root)
    return { cwd: root, args: [], env: environmentOf(concealed), concealed }
  }
  const reloader = yield* startReloader(root, source, relay, launch, { ...options, tell })
  yield* Effect.addFinalizer(() => Effect.sync(() => input.destroy()))
  // Input that breaks off has ended too.
  yield* Effect.ignore(Effect.tryPromise(() => relay.serve(input, reloader)))
})

const serveHttp = Effect.fnUntraced(function* (root: string, source: string, options: DevOptions) {
  let settings = environmentOf(yield* tryFiles(`read ${join(root, ".env")}`, () => dotenvOf(root)))
  const { HOST, PORT } = settings
  const host = HOST?.trim() || "127.0.0.1"
  const asked = PORT?.trim() || "3000"
  const server = createServer({ keepAliveTimeout: 65_000 })
  const address = { host: host.replace(/^\[|\]$/g, ""), port: Number(asked) }
  const port = yield* listen(
    server,
    address,
    (reason) =>
      new UserError({
        message: `Cannot listen on port ${asked} of ${address.host}: ${reason}`,
        fix: "Stop the other server if there is one, or set HOST and PORT in .env."
      })
  )
  const path = (): string => formats.path.parse(settings["MCP_PATH"]?.trim() || "/mcp") ?? "/mcp"
  const url = `http://${hostnameOf(host)}:${port}${path()}`

  const launch = (): Launch => {
    const concealed = dotenvOf(root)
    settings = environmentOf(concealed)
    if (settings["HOST"] !== HOST || settings["PORT"] !== PORT)
      options.tell({ type: "log", text: "To use the new HOST or PORT, start dev again." })
    // The server reads `.env` itself, as it does under `start:http`.
    const args = Object.keys(concealed).length > 0 ? ["--dotenv"] : []
    return { cwd: root, args, env: { ...process.env, HOST: host, PORT: `${port}` }, concealed }
  }
  const token = (): string | undefined =>
    settings["MCP_AUTH"] || settings["MCP_AUTH_ISSUER"] ? undefined : settings["MCP_AUTH_TOKEN"]
  const relay = new HttpRelay(port, { path, token }, options.tell)
  const reloader = yield* startReloader(root, source, relay, launch, options)
  server.on("request", (request, response) =>
    relay.handle(request, response, reloader).catch(() => response.destroy())
  )
  options.tell({ type: "listening", url })
  return yield* Effect.never
})

/** Over stdio it ends with its input, and over HTTP when it is interrupted. */
export const dev = Effect.fnUntraced(function* (
  project: Project,
  options: DevOptions
): Effect.fn.Return<void, UserError, Scope.Scope> {
  const source = project.manifest.entries[options.http ? "http" : "main"]
  if (source === undefined) {
    return yield* new UserError({
      message: `The project has no ${options.http ? "HTTP" : "stdio"} server.`,
      fix: options.http ? "Add one: create-effect-mcp add-feature http" : "Pass --http."
    })
  }
  if (installedPackage(project.root, "rolldown") === undefined) return yield* notInstalled(project)
  // The bundler gives real paths, and the build's configuration reads the current folder.
  const root = realpathSync(project.root)
  process.chdir(root)
  const mirror = mirrorTo(root)
  const tell: Tell = (event) => {
    options.tell(event)
    if (!options.inTerminal) mirror(event)
  }
  yield* (options.http ? serveHttp : serveStdio)(root, source, { ...options, tell })
}, Effect.scoped)
