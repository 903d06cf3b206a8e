import { enablePrivateCompileCache, hookSource, mapStackTraces } from "./loading.ts"
import { maskSecrets, routeDescriptors } from "./output.ts"

// An `import` of a built-in module also loads all that it exports lazily, which slows the start.
const { inspect } = process.getBuiltinModule("node:util")

/** What the process does after an error that nothing caught. */
export interface Policy {
  /** Default `"exit"`: after an uncaught exception the process's state is unknown. */
  readonly onUncaught?: "exit" | "exitBeforeConnect"
  /** Default `"exit"`. */
  readonly onRejection?: "exit" | "exitBeforeConnect" | "log"
}

/** A crash on purpose, to test what a client sees. It is raised on a later tick. */
export interface InjectCrash {
  readonly at: "load" | "connected"
  readonly kind: "uncaughtException" | "unhandledRejection"
}

/** The options of `run`. */
export interface Options {
  /** Starts each report on stderr. */
  readonly label: string
  readonly policy?: Policy | undefined
  readonly injectCrash?: InjectCrash | undefined
  /** Imports and starts the server, and calls `markConnected` once it can answer. */
  readonly load: (guard: { readonly markConnected: () => void }) => Promise<unknown>
}

/** Reads `at:kind`, such as `connected:unhandledRejection`. */
export const parseInjectCrash = (text: string | undefined): InjectCrash | undefined => {
  const [, at, kind] =
    /^(load|connected):(uncaughtException|unhandledRejection)$/.exec(text ?? "") ?? []
  return at === undefined ? undefined : ({ at, kind } as InjectCrash)
}

/** Installs the crash guards, then loads a server of any transport. */
export const run = async ({ injectCrash, label, load, policy }: Options): Promise<void> => {
  let connected = false
  const report = (what: string, error: unknown, action: Policy["onRejection"] = "exit"): void => {
    process.stderr.write(`${label}: ${what}: ${inspect(error)}\n`)
    if (action === "exit" || (action === "exitBeforeConnect" && !connected)) process.exit(1)
  }
  const crashIfAsked = (at: InjectCrash["at"]): void => {
    if (injectCrash?.at !== at) return
    const error = new Error(`injected ${injectCrash.kind}`)
    setTimeout(() => {
      if (injectCrash.kind === "uncaughtException") throw error
      void Promise.reject(error)
    })
  }

  // A client may close stderr; the next log line must not end the server.
  process.stderr.on("error", () => {})
  process.on("uncaughtException", (error) =>
    report("uncaught exception", error, policy?.onUncaught)
  )
  process.on("unhandledRejection", (error) =>
    report("unhandled rejection", error, policy?.onRejection)
  )
  maskSecrets(process.stderr)
  routeDescriptors()
  enablePrivateCompileCache()
  if (import.meta.url.endsWith(".ts")) hookSource()
  else mapStackTraces()

  crashIfAsked("load")
  const markConnected = (): void => {
    connected = true
    crashIfAsked("connected")
  }
  await load({ markConnected }).catch((error: unknown) => report("could not load", error))
}
