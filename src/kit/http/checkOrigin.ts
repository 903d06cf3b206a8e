import { Effect } from "effect"
import { HttpMiddleware, HttpServerRequest, type HttpServerResponse } from "effect/http"
import { truncate } from "../ToolFailure.ts"
import { hostnameOf, isIP, isLoopback } from "./hosts.ts"
import { problem } from "./problem.ts"
import { pathOf } from "./RequestLog.ts"
import type { Settings } from "./Settings.ts"

type Response = HttpServerResponse.HttpServerResponse

/**
 * Keeps out web pages of other sites: by Origin, and by Host for a page that points its own name
 * at this server. Pages of the allowed origins get CORS.
 */
export const checkOrigin = <E, R>(
  handler: Effect.Effect<Response, E, R>,
  settings: Settings
): Effect.Effect<Response, E, R | HttpServerRequest.HttpServerRequest> => {
  const publicUrl = URL.parse(settings.publicUrl ?? "")
  const hosts = new Set([hostnameOf(settings.host), publicUrl?.hostname, ...settings.allowedHosts])
  const origins = new Set([publicUrl?.origin, ...settings.allowedOrigins])
  const withCors = HttpMiddleware.cors({
    allowedOrigins: (origin) => origins.has(origin),
    exposedHeaders: ["mcp-session-id", "mcp-protocol-version", "www-authenticate", "retry-after"],
    maxAge: 600
  })(handler)
  // Parsing is slow, and nearly every request has the same Host as the one before it.
  let last = { host: "", name: hostnameOf("") }

  return HttpServerRequest.HttpServerRequest.use((request): typeof withCors => {
    const { host = "", origin } = request.headers
    if (host !== last.host) last = { host, name: hostnameOf(host) }
    const { name } = last
    const isKnown = name !== undefined && (isLoopback(name) || hosts.has(name))
    // An orchestrator probes by address, which no page can point elsewhere.
    const isProbe = pathOf(request) === "/healthz" && isIP(name?.replace(/[[\]]/g, "") ?? "")
    if (!isKnown && !isProbe) {
      const fix = "Set MCP_PUBLIC_URL, or add it to MCP_ALLOWED_HOSTS."
      return Effect.succeed(problem(403, `The host "${truncate(host)}" is not allowed. ${fix}`))
    }
    if (origin === undefined) return handler
    if (origins.has(origin)) return withCors
    // Under its public name, the server's own origin is the public URL's alone.
    if (origin === `http://${host}` && name !== publicUrl?.hostname) return handler
    const fix = "Add it to MCP_ALLOWED_ORIGINS."
    return Effect.succeed(problem(403, `The origin "${truncate(origin)}" is not allowed. ${fix}`))
  })
}
