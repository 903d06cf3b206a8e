import { maskSecrets } from "../../guard/output.ts"
import * as ProcessGuard from "../../guard/ProcessGuard.ts"
import type { App } from "../App.ts"
import { loadDotenv } from "./dotenv.ts"

/** The options of `run`. */
export interface Options extends Omit<ProcessGuard.Options, "load"> {
  /**
   * Must be an `import()`: a static import would run before the guards, and before `.env` is read.
   */
  readonly load: () => Promise<{ readonly app: App }>
}

/**
 * Installs the crash guards, then loads the app and serves it over HTTP. With `--dotenv` it first
 * reads `.env`.
 * A stray error ends the process before the server is ready, and is only logged after.
 */
export const run = ({ load, policy, ...options }: Options): Promise<void> =>
  ProcessGuard.run({
    ...options,
    policy: { onUncaught: "exitBeforeConnect", onRejection: "exitBeforeConnect", ...policy },
    load: async ({ markConnected }) => {
      // Here `console.log` is part of the log.
      maskSecrets(process.stdout)
      if (process.argv.includes("--dotenv")) loadDotenv()
      const { app } = await load()
      const { main } = await import("../main.ts")
      main(app, markConnected)
    }
  })
