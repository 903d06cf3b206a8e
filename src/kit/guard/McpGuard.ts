import type * as McpStdio from "../McpStdio.ts"
import type { Server } from "../Server.ts"
import { routeDescriptors } from "./output.ts"
import * as ProcessGuard from "./ProcessGuard.ts"

/** The options of `run`. */
export interface Options
  extends Omit<ProcessGuard.Options, "load">, Omit<McpStdio.Options, "onReady"> {
  /** Must be an `import()`: a static import would run before the guards. */
  readonly load: () => Promise<{ readonly server: Server }>
}

/** Writes to the real stdout. */
export type Write = (chunk: string | Uint8Array, done: (error?: Error | null) => void) => void

/**
 * Sends whatever else writes to stdout to stderr, and returns the only writer that still reaches it.
 * `run` calls this for you.
 */
export const divertStdout = (): Write => {
  const { stderr, stdout } = process
  const write = stdout.write.bind(stdout)
  // A failed write is reported to its callback; without a listener it would also crash the process.
  stdout.on("error", () => {})
  // The method is for code that already holds the stream, the property for code that reads its `fd`.
  stdout.write = (...args: ReadonlyArray<unknown>) => Reflect.apply(stderr.write, stderr, args)
  Object.defineProperty(process, "stdout", { configurable: true, get: () => stderr })
  routeDescriptors()
  return write
}

const REFERENCE = /^\$\{(?:(?:env:)?[A-Z_][A-Z\d_]*(?::-)?|(?:input:|user_config\.)[\w.-]+)\}$/

/** Whether the value of the variable `name` is still a reference that a client was to fill in. */
export const isReference = (name: string, value: unknown): boolean =>
  REFERENCE.test(String(value)) ||
  [`\${${name}}`, `\${${name}:-}`, `\${env:${name}}`, `{env:${name}}`, `$${name}`].includes(
    String(value)
  )

/**
 * Unsets the variables that the client left unfilled. With `--dotenv`, it then adds those of the
 * project's `.env` that are not set.
 */
const loadClientSettings = async (): Promise<void> => {
  const { argv, env } = process
  for (const [name, value] of Object.entries(env)) if (isReference(name, value)) delete env[name]

  const flag = argv.indexOf("--dotenv")
  if (flag === -1) return
  // The other arguments are the server's own.
  argv.splice(flag, 1)
  const { readDotenv } = await import("../dotenv.ts")
  const { resolve } = process.getBuiltinModule("node:path")
  // The bundle is in the project's dist/, and a client may start it from any folder.
  const values = readDotenv(resolve(argv[1] ?? "", "../../.env"))
  for (const [name, value] of Object.entries(values)) env[name] ||= value
}

/** A client's entry may start the bundle through `node -e`, whose globals would mislead libraries. */
const dropEvalGlobals = (): void => {
  if (!process.execArgv.includes("-e")) return
  for (const name of ["__dirname", "__filename", "exports", "module", "require"])
    Reflect.deleteProperty(globalThis, name)
}

/**
 * Keeps stdout for the protocol, installs the crash guards, then loads the server and serves it
 * over stdio. A stray error ends the process before the server is ready, and is only logged after.
 * With `--dotenv`, which `connect` puts in a project entry, it first reads the project's `.env`.
 */
export const run = ({ drainDeadline, load, policy, ...options }: Options): Promise<void> => {
  const write = divertStdout()
  return ProcessGuard.run({
    ...options,
    policy: { onUncaught: "exitBeforeConnect", onRejection: "exitBeforeConnect", ...policy },
    load: async ({ markConnected }) => {
      dropEvalGlobals()
      await loadClientSettings()
      const { server } = await load()
      const { main } = await import("../McpStdio.ts")
      main(server, write, { drainDeadline, onReady: markConnected })
    }
  })
}
