import { existsSync, readFileSync } from "node:fs"
import { parseEnv } from "node:util"
import * as ProcessGuard from "../../guard/ProcessGuard.ts"
import type { App } from "../App.ts"

export interface Options extends Omit<ProcessGuard.Options, "load"> {
  /** Must be an `import()`: a static import would run before the guards, and before `.env` is read. */
  readonly load: () => Promise<{ readonly app: App }>
}

/** Not Node's `--env-file`, which misreads a file that starts with a byte order mark. */
const loadDotenv = (): void => {
  if (!existsSync(".env")) return
  const { env } = process
  const values = parseEnv(new TextDecoder().decode(readFileSync(".env")))
  // The environment wins, also where it chooses another way to authenticate.
  if (env["MCP_AUTH"] || env["MCP_AUTH_ISSUER"]) delete values["MCP_AUTH_TOKEN"]
  for (const [name, value] of Object.entries(values)) if (value) env[name] ??= value
}

/**
 * Installs the crash guards, then loads the app and serves it over HTTP. With `--dotenv` it first
 * reads `.env`. A stray error ends the process before the server is ready, and is only logged after.
 */
export const run = ({ load, policy, ...options }: Options): Promise<void> =>
  ProcessGuard.run({
    ...options,
    policy: { onUncaught: "exitBeforeConnect", onRejection: "exitBeforeConnect", ...policy },
    load: async ({ markConnected }) => {
      if (process.argv.includes("--dotenv")) loadDotenv()
      const { app } = await load()
      const { main } = await import("../McpHttp.ts")
      main(app, markConnected)
    }
  })
