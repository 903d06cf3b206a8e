import {
  ConfigProvider,
  Deferred,
  Effect,
  Exit,
  Layer,
  Option,
  References,
  Scope,
  Semaphore
} from "effect"
import { Headers, HttpEffect, HttpServer, HttpServerRequest } from "effect/http"
import { type App, type Host, type Served, toHandler } from "../http/App.ts"
import type { Handler } from "../http/sessions/withSessions.ts"
import * as Settings from "../http/Settings.ts"
import { layerTraces } from "../http/telemetry.ts"
import { peerOf } from "./peerAddress.ts"
import { rateCounts } from "./rateCounts.ts"

export type Environment = Readonly<Record<string, string | undefined>>

/** Answers requests under one set of settings. It fails if the server cannot start. */
export interface Runner<Answer = Effect.Effect<Response, unknown>> {
  readonly answer: (request: Request) => Answer
  readonly close: Effect.Effect<void>
}

/** The services and the routes. */
export interface Instance extends Omit<Served, "whenListening"> {
  /** Makes a `fetch` of `handler`, or of an effect around it. */
  readonly toFetch: (handler: Handler) => (request: Request) => Promise<Response>
  readonly close: Effect.Effect<void>
}

const isOnWorkers = (): boolean => globalThis.navigator?.userAgent === "Cloudflare-Workers"

/** HOST and PORT are the host app's, and say nothing of where this server is reached. */
export const loadSettings = Effect.fnUntraced(function* (
  app: App
): Effect.fn.Return<Settings.Settings, Settings.StartError> {
  const fixed = { HOST: "localhost", PORT: "0", ...(isOnWorkers() && { MCP_SERVERLESS: "true" }) }
  const options = { hasVerifier: app.verifier !== undefined }
  const settings = yield* Effect.provide(
    Settings.load(options),
    ConfigProvider.layerAdd(ConfigProvider.fromUnknown(fixed), { asPrimary: true })
  )
  yield* Settings.warn(settings, options)
  return settings
})

/** A `Request` names its host in its URL, and its address comes from the host. */
export const completed = (handler: Handler): Handler =>
  Effect.updateService(handler, HttpServerRequest.HttpServerRequest, (request) => {
    const { headers, originalUrl } = request
    const address = isOnWorkers() ? headers["cf-connecting-ip"] : peerOf(request.source)
    if ("host" in headers && address === undefined) return request
    return request.modify({
      headers: Headers.set(headers, "host", headers["host"] ?? URL.parse(originalUrl)?.host ?? ""),
      ...(address && { remoteAddress: Option.some(address) })
    })
  })

export const start = Effect.fnUntraced(function* (
  app: App,
  settings: Settings.Settings,
  env: Environment,
  host: Partial<Host>
): Effect.fn.Return<Instance, unknown> {
  const scope = yield* Scope.make()
  const stopping = yield* Deferred.make<void>()
  const telemetry = Layer.merge(
    layerTraces(app.server, settings, env),
    Layer.succeed(References.MinimumLogLevel, settings.logLevel)
  )
  const build = Effect.gen(function* () {
    const context = yield* Effect.context<never>()
    const served = yield* toHandler(app, settings, {
      stopping: Deferred.await(stopping),
      platform: HttpServer.layerServices,
      ...host
    })
    return {
      allFinished: served.allFinished,
      handler: completed(served.handler),
      toFetch: (handler: Handler) =>
        HttpEffect.toWebHandlerWith<never, Effect.Services<Handler>>(context)(handler),
      close: Deferred.succeed(stopping, undefined).pipe(
        Effect.andThen(served.allFinished),
        Effect.andThen(Scope.close(scope, Exit.void))
      )
    }
  })
  return yield* Layer.build(telemetry).pipe(
    Effect.flatMap((services) => Effect.provideContext(build, services)),
    Scope.provide(scope),
    Effect.onError((cause) => Scope.close(scope, Exit.failCause(cause)))
  )
})

/** One instance answers every request. If it cannot start, the next request tries again. */
export const lasting = (app: App, settings: Settings.Settings, env: Environment): Runner => {
  const oneAtATime = Semaphore.makeUnsafe(1)
  const counts = rateCounts()
  let running: (Instance & { readonly fetch: (request: Request) => Promise<Response> }) | undefined
  const ensureStarted = Effect.fnUntraced(function* (host: Partial<Host>) {
    if (running) return running
    const instance = yield* start(app, settings, env, host)
    return (running = { ...instance, fetch: instance.toFetch(instance.handler) })
  }, oneAtATime.withPermit)
  return {
    answer: Effect.fnUntraced(function* (request) {
      const rateLimitStore = yield* counts
      const { fetch } = running ?? (yield* ensureStarted({ rateLimitStore }))
      return yield* Effect.promise(() => fetch(request))
    }),
    close: oneAtATime.withPermit(Effect.suspend(() => running?.close ?? Effect.void))
  }
}
