import { Context, Deferred, Effect, Layer, type Scope } from "effect"
import { HttpRouter, HttpServer } from "effect/http"
import { type App, toHandler } from "../http/App.ts"
import { completed, loadSettings } from "./instance.ts"
import { masking } from "./masking.ts"

type Router = HttpRouter.HttpRouter

/** A router that also notes its paths, since a router cannot list them. */
const noting = (router: Router, paths: Set<string>, prefix = ""): Router => ({
  ...router,
  prefixed: (more) => noting(router.prefixed(more), paths, HttpRouter.prefixPath(more, prefix)),
  add: (method, path, ...rest) => {
    paths.add(HttpRouter.prefixPath(path, prefix))
    return router.add(method, path, ...rest)
  },
  addAll: (routes) => {
    for (const { path } of routes) paths.add(HttpRouter.prefixPath(path, prefix))
    return router.addAll(routes)
  }
})

/** The host's middleware wraps each path once, on its own router, and not again on ours. */
const withoutMiddleware = <R>(context: Context.Context<R>): Context.Context<R> =>
  Context.makeUnsafe(
    new Map([...context.mapUnsafe].filter(([key]) => !key.includes("HttpRouter/Middleware-")))
  )

/** Takes only the app's own paths, so that the host keeps its other routes and its 404. */
export const mountOnRouter = Effect.fnUntraced(function* (
  app: App
): Effect.fn.Return<void, unknown, Router | Scope.Scope> {
  const host = yield* HttpRouter.HttpRouter
  const paths = new Set<string>()
  const stopping = yield* Deferred.make<void>()
  const masked = yield* masking
  const settings = yield* Effect.provideContext(loadSettings(app), masked)
  const { handler } = yield* toHandler(app, settings, {
    stopping: Deferred.await(stopping),
    platform: HttpServer.layerServices,
    router: Layer.succeed(HttpRouter.HttpRouter, noting(yield* HttpRouter.make, paths))
  }).pipe(Effect.updateContext(withoutMiddleware<Scope.Scope>), Effect.provideContext(masked))
  yield* Effect.addFinalizer(() => Deferred.succeed(stopping, undefined))
  paths.delete("/healthz")
  const answer = Effect.orDie(Effect.provideContext(completed(handler), masked))
  for (const path of paths) yield* host.add("*", path as HttpRouter.PathInput, answer)
})
