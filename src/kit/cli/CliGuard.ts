import { existsSync, realpathSync } from "node:fs"
import { join } from "node:path"
import { divertStdout } from "../guard/McpGuard.ts"
import * as ProcessGuard from "../guard/ProcessGuard.ts"
import type { Server } from "../Server.ts"

/** The options of `run`. */
export interface Options extends Omit<ProcessGuard.Options, "load"> {
  /** Must be an `import()`: a static import would run before the guards. */
  readonly load: () => Promise<{ readonly server: Server }>
}

/** Inside its project, the command line has the settings that the project's servers have. */
const loadProjectSettings = async (): Promise<void> => {
  const [, program = "", first = ""] = process.argv
  // The token in .env is that of the local server, and must not go to another.
  if (/^--url(=|$)/.test(first) || !existsSync(program)) return
  // `npm link` starts it through a link.
  const project = join(realpathSync(program), "../..")
  if (!existsSync(join(project, "effect-mcp.json"))) return
  const { readDotenv } = await import("../dotenv.ts")
  for (const [name, value] of Object.entries(readDotenv(join(project, ".env"))))
    process.env[name] ||= value
}

/**
 * Keeps stdout for the result, installs the crash guards, reads the project's `.env`, and then runs
 * the process's command line.
 */
export const run = ({ load, ...options }: Options): Promise<void> => {
  const write = divertStdout()
  return ProcessGuard.run({
    ...options,
    load: async () => {
      await loadProjectSettings()
      const { server } = await load()
      const { main } = await import("./main.ts")
      main(server, write)
    }
  })
}
