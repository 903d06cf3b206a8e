/** The HTTP server without a port of its own, for another app or runtime to mount. */
import { Cause, ConfigProvider, Effect, Layer, Logger, Predicate } from "effect"
import { type HttpRouter, HttpServerResponse } from "effect/http"
import type { App } from "../http/App.ts"
import { problem } from "../http/problem.ts"
import { StartError } from "../http/Settings.ts"
import { redactor } from "../internal/secrets.ts"
import { settingFault } from "../internal/settings.ts"
import { type Environment, lasting, loadSettings, type Runner } from "./instance.ts"
import { mountOnRouter } from "./mountOnRouter.ts"
import { notePeer } from "./peerAddress.ts"
import { serverless } from "./serverless.ts"

/** What Cloudflare Workers, Bun and Deno run, and what Hono and Next.js mount. */
export interface FetchHandler {
  /**
   * The settings come from `env`, and those that it lacks from the process. What Bun, Deno and
   * @hono/node-server pass as `env` gives the client's address.
   */
  readonly fetch: (request: Request, env?: unknown) => Promise<Response>
  /** Ends subscriptions, waits for running calls and stops the services, so that the process can exit. */
  readonly close: () => Promise<void>
}

/** A server is kept for each different `env`. Most apps have one. */
const MAX_ENVIRONMENTS = 8

const cannotStart = problem(500, "The MCP server cannot start. Its log says why.")
const closed = problem(503, "The MCP server has stopped.")

/** Leaves out a Worker's bindings, and what other hosts pass as a second argument. */
const settingsIn = (env: unknown): Environment =>
  Object.fromEntries(
    Object.entries(Predicate.isObject(env) ? env : {})
      .filter(([, value]) => ["string", "number", "boolean"].includes(typeof value))
      .map(([name, value]) => [name, String(value)])
  )

/** Reads the settings, and starts nothing yet. A request that finds no server gets 500. */
const configure = (app: App, given: Environment): Runner<Promise<Response>> => {
  const env = { ...globalThis.process?.env, ...given }
  const config = ConfigProvider.fromEnvRecord(env)
  const logger = Logger.withLeveledConsole(Logger.map(Logger.formatJson, redactor(env)))
  const context = Effect.runSync(
    Effect.scoped(
      Layer.build(
        Layer.merge(ConfigProvider.layer(config), Logger.layer([logger, Logger.tracerLogger]))
      )
    )
  )
  const report = (cause: Cause.Cause<unknown>): Effect.Effect<Response> => {
    const error = Cause.squash(cause)
    const fault = error instanceof StartError ? error.message : settingFault(cause, config)
    const line = fault ? Effect.logError(fault) : Effect.logError("The server failed:", cause)
    return Effect.as(line, HttpServerResponse.toWeb(cannotStart))
  }
  const { answer, close } = Effect.runSyncWith(context)(
    Effect.match(loadSettings(app), {
      onSuccess: (settings) => (settings.isServerless ? serverless : lasting)(app, settings, env),
      onFailure: (error): Runner => ({ answer: () => Effect.fail(error), close: Effect.void })
    })
  )
  return {
    answer: (request) => Effect.runPromiseWith(context)(Effect.catchCause(answer(request), report)),
    close
  }
}

/**
 * Serves the app as a function from `Request` to `Response`, behind the same gate as the HTTP
 * server. The services start with the first request.
 *
 * @example
 * export default McpFetch.make(app)
 */
export const make = (app: App): FetchHandler => {
  const runners = new Map<string, Runner<Promise<Response>>>()
  let closing: Promise<void> | undefined
  return {
    fetch: async (request, env) => {
      // A client whose stream has ended reconnects, which must not start the services again.
      if (closing) return HttpServerResponse.toWeb(closed)
      notePeer(request, env)
      const given = settingsIn(env)
      const key = JSON.stringify(given)
      const runner = runners.get(key) ?? configure(app, given)
      runners.delete(key)
      runners.set(key, runner)
      if (runners.size > MAX_ENVIRONMENTS) {
        const [oldKey, longestUnused] = runners.entries().next().value!
        runners.delete(oldKey)
        Effect.runFork(longestUnused.close)
      }
      return runner.answer(request)
    },
    close: () => {
      const closes = Array.from(runners.values(), ({ close }) => close)
      const closeAll = Effect.all(closes, { concurrency: "unbounded", discard: true })
      return (closing ??= Effect.runPromise(closeAll))
    }
  }
}

/**
 * Adds the app's routes, behind the gate, to the router of an existing Effect server. It uses that
 * server's configuration, logger and tracer, and a service that it provides replaces the app's own.
 *
 * @example
 * HttpRouter.serve(Layer.mergeAll(MyRoutes, McpFetch.layer(app)))
 */
export const layer = (app: App): Layer.Layer<never, unknown, HttpRouter.HttpRouter> =>
  Layer.effectDiscard(mountOnRouter(app))
