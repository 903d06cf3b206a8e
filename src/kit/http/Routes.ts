import type { Layer } from "effect"
import type { HttpRouter } from "effect/http"
import type { Caller } from "../Policy.ts"
import type { Server } from "../Server.ts"

/**
 * A layer that adds to the `HttpRouter`. It and its handlers may use the server's services and the
 * `Gate`. The gate has read the body: use `request.text` or `request.json`, not `request.stream`.
 */
type Mount<R> = (server: Server) => Layer.Layer<never, unknown, R>

interface Mounts<Guarded, Open> {
  /** Behind the whole gate, which provides the `Caller`. */
  readonly guarded?: Mount<Guarded>
  /** Asks for no token. Host, Origin and the body limit apply, and the rate limit by address. */
  readonly open?: Mount<Open>
}

/** What src/routes/index.ts exports. `R` is the services that the routes use. */
export interface Routes<R = unknown> extends Mounts<unknown, unknown> {
  /** Exists only as a type, for `McpHttp.make` to check. */
  readonly "~requires"?: () => R
}

/** The services of a layer and of its handlers. A handler's errors are not among them. */
type Services<R, GivenToHandlers> =
  R extends HttpRouter.Request<infer Kind, infer Service>
    ? Kind extends "Requires" | "GlobalRequires"
      ? Exclude<Service, GivenToHandlers>
      : never
    : R

/**
 * Declares routes that the HTTP server serves beside `/mcp`.
 *
 * @example
 * export const me = Routes.make({
 *   guarded: () => HttpRouter.add("GET", "/me", Caller.use(HttpServerResponse.json))
 * })
 */
export const make = <Guarded = never, Open = never>(
  routes: Mounts<Guarded, Open>
): Routes<Services<Guarded, Caller> | Services<Open, never>> => routes
