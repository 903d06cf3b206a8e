import { Context, Effect, type FileSystem, Layer, type Path, type Scope } from "effect"
import { type Etag, type HttpPlatform, HttpRouter, HttpServerResponse } from "effect/http"
import { Serverless, Stopping } from "../internal/seams.ts"
import * as Server from "../Server.ts"
import { layerAccessTokens } from "./accessTokens.ts"
import { checkOrigin } from "./checkOrigin.ts"
import { Gate, layerGate, type Options } from "./Gate.ts"
import { mcpRoute } from "./mcpRoute.ts"
import { logged } from "./RequestLog.ts"
import { resourceMetadata } from "./resourceMetadata.ts"
import type { Routes } from "./Routes.ts"
import type { Handler } from "./sessions/withSessions.ts"
import type { Settings } from "./Settings.ts"
import type { TokenVerifier } from "./TokenVerifier.ts"

/** A server with all that it serves over HTTP. */
export interface App {
  readonly server: Server.Server
  readonly routes?: Readonly<Record<string, Routes>> | undefined
  /** Replaces the check of OAuth access tokens. It may use the server's services. */
  readonly verifier?: Layer.Layer<TokenVerifier, unknown, unknown> | undefined
}

const health = HttpRouter.add("GET", "/healthz", HttpServerResponse.jsonUnsafe({ status: "ok" }))

const mount = ({ routes = {}, server }: App, kind: "guarded" | "open") => {
  const middleware = HttpRouter.middleware(
    Gate.useSync((gate) => (kind === "open" ? gate.open : gate.guard))
  )
  const layers = Object.values(routes).flatMap((entry) => entry[kind]?.(server) ?? [])
  return Layer.provide(Layer.mergeAll(Layer.empty, ...layers), middleware.layer)
}

const layerVerifier = (
  { verifier }: App,
  { oauth }: Settings
): Layer.Layer<never, unknown, unknown> =>
  verifier ?? (oauth ? layerAccessTokens(oauth) : Layer.empty)

/** What the runtime's entry supplies. */
export interface Host extends Pick<Options, "rateLimitStore"> {
  /** Completes when the server begins to stop. */
  readonly stopping: Effect.Effect<void>
  /** `NodeHttpServer.layerHttpServices`, or `HttpServer.layerServices` where there are no files. */
  readonly platform: Layer.Layer<
    HttpPlatform.HttpPlatform | Etag.Generator | FileSystem.FileSystem | Path.Path
  >
  readonly router?: Layer.Layer<HttpRouter.HttpRouter> | undefined
}

export interface Served extends Pick<Gate["Service"], "allFinished"> {
  /** Answers one request. */
  readonly handler: Handler
  /** Runs the `whenListening` of each extension. */
  readonly whenListening: Effect.Effect<void>
}

/** Builds the services and the routes. */
export const toHandler = Effect.fnUntraced(function* (
  app: App,
  settings: Settings,
  { platform, rateLimitStore, router = HttpRouter.layer, stopping }: Host
): Effect.fn.Return<Served, unknown, Scope.Scope> {
  const { server } = app
  // A first sign-in asks for the least. A client that needs more is told so by a challenge.
  const scopes = settings.oauth?.scopes ?? server.defaultScopes ?? []
  const oauth = settings.oauth && { ...settings.oauth, scopes }
  const layer = Layer.mergeAll(
    health,
    oauth ? resourceMetadata(oauth, server.name) : Layer.empty,
    mcpRoute(server, settings),
    mount(app, "guarded"),
    mount(app, "open")
  ).pipe(
    Layer.provideMerge(
      layerGate({ settings: { ...settings, oauth }, scopes, stopping, rateLimitStore })
    ),
    Layer.provide(layerVerifier(app, settings)),
    Layer.provideMerge([router, platform]),
    Layer.provideMerge(Server.layer(server)),
    Layer.provideMerge(Layer.succeed(Stopping, stopping)),
    Layer.provideMerge(Layer.succeed(Serverless, settings.isServerless))
  ) as Layer.Layer<HttpRouter.HttpRouter | Gate, unknown>
  // With a memo map of its own, or two servers in one process would share a registry.
  const services = yield* Layer.buildWithMemoMap(
    layer,
    Layer.makeMemoMapUnsafe(),
    yield* Effect.scope
  )
  const routed = Context.get(services, HttpRouter.HttpRouter).asHttpEffect()
  return {
    handler: logged(checkOrigin(Effect.provideContext(routed, services), settings), settings.path),
    allFinished: Context.get(services, Gate).allFinished,
    whenListening: Effect.provideContext(
      Effect.all(
        Object.values(server.extensions).flatMap((it) => it.whenListening ?? []),
        { discard: true }
      ),
      services as Context.Context<unknown>
    )
  }
})
