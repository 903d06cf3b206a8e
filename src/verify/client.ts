/** How this CLI presents itself to a server, and reaches one over HTTP. */
import { Effect, Option, type Scope } from "effect"
import { FetchHttpClient } from "effect/http"
import { parseJson, record } from "../kit/internal/json.ts"
import { APPS_CAPABILITY } from "../kit/internal/seams.ts"
import * as McpHttpClient from "../kit/testing/http/McpHttpClient.ts"
import type { McpTestError } from "../kit/testing/JsonRpcPeer.ts"
import type { Options } from "../kit/testing/McpConnection.ts"
import type { HttpTarget } from "./Target.ts"
import pkg from "#package.json" with { type: "json" }

export const clientOptions = {
  clientInfo: { name: pkg.name, version: pkg.version },
  // Some servers show their views, and the tools that only those call, to no other client.
  capabilities: { extensions: APPS_CAPABILITY },
  maxOutput: 64 * 1024 * 1024
} satisfies Options

/**
 * Fetch would take headers such as an API key along to another host, so only redirects within the
 * origin are followed.
 */
const fetchWithinOrigin: typeof fetch = async (input, init) => {
  const url = new URL(String(input))
  const response = await fetch(url, { ...init, redirect: "manual" })
  const location = [307, 308].includes(response.status) ? response.headers.get("location") : null
  const next =
    location !== null && URL.canParse(location, url.href) ? new URL(location, url) : undefined
  return next?.origin === url.origin ? fetch(next, { ...init, redirect: "manual" }) : response
}

/** Other messages may follow a call that has run, so their refusal is no reason to repeat it. */
const isRequest = async (init: RequestInit | undefined): Promise<boolean> => {
  const message = record(Option.getOrUndefined(parseJson(await new Response(init?.body).text())))
  return "id" in message && "method" in message
}

const fetchFor =
  ({ onRefusal }: HttpTarget): typeof fetch =>
  async (input, init) => {
    const response = await fetchWithinOrigin(input, init)
    if ([401, 403].includes(response.status) && (await isRequest(init))) onRefusal?.(response)
    return response
  }

/** A connection on which no handshake has happened yet. */
export const openHttp = (
  target: HttpTarget,
  options: Options
): Effect.Effect<McpHttpClient.McpHttpClient, McpTestError, Scope.Scope> =>
  McpHttpClient.connect(target.url, {
    ...clientOptions,
    ...options,
    headers: target.headers,
    handshake: false
  }).pipe(
    Effect.provide(FetchHttpClient.layer),
    Effect.provideService(FetchHttpClient.Fetch, fetchFor(target))
  )
