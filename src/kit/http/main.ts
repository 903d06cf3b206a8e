// The Node entry of the HTTP server. All that it builds on runs on any JavaScript runtime.
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Cause, Deferred, Effect, Layer, Logger, References, Schedule, type Scope } from "effect"
import { HttpServerResponse } from "effect/http"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { record } from "../internal/json.ts"
import { reportFailure, teardown } from "../McpStdio.ts"
import { type App, toHandler } from "./App.ts"
import { hostnameOf } from "./hosts.ts"
import * as Settings from "./Settings.ts"
import { layerTraces } from "./telemetry.ts"

/** After a signal, calls have this long to finish; the rest of five seconds is for finalizers. */
const DRAIN_MILLIS = 4000
const EXIT_MILLIS = 4700
/** Longer than the minute for which load balancers keep an idle connection. */
const KEEP_ALIVE_MILLIS = 65_000

const cannotListen = ({ host, port }: Settings.Settings, cause: unknown) => {
  const { code, message } = record(cause)
  return new Settings.StartError({
    message:
      code === "EADDRINUSE"
        ? `Port ${port} of ${host} is in use. Stop the other server, or set PORT.`
        : `Cannot listen on port ${port} of ${host}: ${message}. Check HOST and PORT.`
  })
}

const serve = Effect.fnUntraced(function* (
  app: App,
  settings: Settings.Settings
): Effect.fn.Return<string, unknown, Scope.Scope> {
  const { host, port } = settings
  const stopping = yield* Deferred.make<void>()
  // Built first, so that the port opens only once it can answer.
  const { allFinished, handler, whenListening } = yield* toHandler(app, settings, {
    stopping: Deferred.await(stopping),
    platform: NodeHttpServer.layerHttpServices
  })
  const node = createServer({ keepAliveTimeout: KEEP_ALIVE_MILLIS })
  const server = yield* NodeHttpServer.make(() => node, { host, port }).pipe(
    Effect.mapError(({ cause }) => cannotListen(settings, cause))
  )
  yield* server.serve(
    Effect.map(handler, (response) =>
      Deferred.isDoneUnsafe(stopping)
        ? HttpServerResponse.setHeader(response, "connection", "close")
        : response
    )
  )

  const closed = Effect.callback<void>((resume) => void node.close(() => resume(Effect.void)))
  // `close` ends only the connections that are idle at that moment.
  const closeIdle = Effect.repeat(
    Effect.sync(() => node.closeIdleConnections()),
    Schedule.spaced("50 millis")
  )
  const cut = Effect.logWarning("Stopping the calls that are still running").pipe(
    Effect.andThen(Effect.sync(() => node.closeAllConnections())),
    Effect.delay(DRAIN_MILLIS)
  )
  yield* Effect.addFinalizer(() =>
    Deferred.succeed(stopping, undefined).pipe(
      Effect.andThen(Effect.logInfo("Stopping")),
      Effect.andThen(Effect.raceAllFirst([Effect.andThen(closed, allFinished), closeIdle, cut]))
    )
  )
  yield* whenListening
  return `http://${hostnameOf(host)}:${(node.address() as AddressInfo).port}${settings.path}`
})

/** Reads the settings and serves until the scope closes. Gives the URL of the MCP endpoint. */
export const listen = Effect.fnUntraced(function* (
  app: App
): Effect.fn.Return<string, unknown, Scope.Scope> {
  const options = { hasVerifier: app.verifier !== undefined }
  const settings = yield* Settings.load(options)
  const telemetry = yield* Layer.build(
    Layer.merge(
      layerTraces(app.server, settings, process.env),
      Layer.succeed(References.MinimumLogLevel, settings.logLevel)
    )
  )
  const url = yield* Effect.provideContext(serve(app, settings), telemetry)
  yield* Effect.annotateLogs(Effect.logInfo("Listening"), { url })
  yield* Settings.warn(settings, options)
  return url
})

/** Writes the lines of one turn of the event loop at once: a write for each took a tenth of a call. */
const toStderr = (format: Logger.Logger<unknown, string>): Logger.Logger<unknown, void> => {
  let batch = ""
  const flush = (): void => {
    if (batch !== "") process.stderr.write(batch)
    batch = ""
  }
  process.once("exit", flush)
  return Logger.map(format, (line) => {
    if (batch === "") setImmediate(flush)
    batch += `${line}\n`
  })
}

/** One JSON object a line on stderr; in a terminal, text. */
const layerLogs = (): Layer.Layer<never> =>
  Layer.merge(
    Logger.layer([toStderr(process.stderr.isTTY ? Logger.formatLogFmt : Logger.formatJson)]),
    Layer.succeed(References.LogToStderr, true)
  )

const reportStartFailure = (cause: Cause.Cause<unknown>): Effect.Effect<void> => {
  const error = Cause.squash(cause)
  return error instanceof Settings.StartError
    ? Effect.sync(() => process.stderr.write(`${error.message}\n`))
    : reportFailure(cause)
}

/** Runs the app as this process, until SIGTERM or SIGINT. `HttpGuard.run` calls it. */
export const main = (app: App, onReady: () => void): void => {
  // This timer bounds a finalizer that hangs.
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, () => setTimeout(() => process.exit(0), EXIT_MILLIS))
  }
  listen(app).pipe(
    Effect.andThen(Effect.sync(onReady)),
    Effect.andThen(Effect.never),
    Effect.scoped,
    Effect.tapCause(reportStartFailure),
    Effect.provide(layerLogs()),
    NodeRuntime.runMain({ teardown, disableErrorReporting: true })
  )
}
