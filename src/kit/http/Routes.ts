import type { Layer } from "effect"
import type { Server } from "../Server.ts"

/**
 * A layer that adds to the `HttpRouter`. It and its handlers may use the server's services and the
 * `Gate`. The gate has read the body: use `request.text` or `request.json`, not `request.stream`.
 */
type Mount = (server: Server) => Layer.Layer<never, unknown, unknown>

/** What src/routes/index.ts exports. */
export interface Routes {
  /** Behind the whole gate, which provides the `Caller`. */
  readonly guarded?: Mount
  /** Asks for no token. Host, Origin and the body limit apply, and the rate limit by address. */
  readonly open?: Mount
}

export const make = (routes: Routes): Routes => routes
