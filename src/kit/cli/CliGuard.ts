import { divertStdout } from "../guard/McpGuard.ts"
import * as ProcessGuard from "../guard/ProcessGuard.ts"
import type { Server } from "../Server.ts"

/** The options of `run`. */
export interface Options extends Omit<ProcessGuard.Options, "load"> {
  /** Must be an `import()`: a static import would run before the guards. */
  readonly load: () => Promise<{ readonly server: Server }>
}

/** Keeps stdout for the result, installs the crash guards, then runs the process's command line. */
export const run = ({ load, ...options }: Options): Promise<void> => {
  const write = divertStdout()
  return ProcessGuard.run({
    ...options,
    load: async () => {
      const { server } = await load()
      const { main } = await import("./main.ts")
      main(server, write)
    }
  })
}
