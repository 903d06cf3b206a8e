/** Finds a server's issuer, and makes the requests to it. */
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  OAuthError
} from "@modelcontextprotocol/client"
import { Effect } from "effect"
import { secureUrl } from "../kit/http/formats.ts"
import { isLoopback } from "../kit/http/hosts.ts"
import { truncate } from "../kit/ToolFailure.ts"
import { UserError } from "../UserError.ts"
import { printable } from "../printable.ts"
import { serverOf } from "./Grant.ts"

const TIMEOUT_MILLIS = 15_000

export interface Issuer {
  readonly metadata: AuthorizationServerMetadata
  /** The server's own name for itself. */
  readonly resource: string
  /** What the server's metadata says to ask for. */
  readonly scopes: ReadonlyArray<string>
}

/** Plain http is for a server on loopback, and only leads to loopback. */
export const isSecure = (url: string, server: string): boolean =>
  secureUrl.parse(url.replace(/#.*/, "")) !== undefined &&
  (/^https:/i.test(url) || isLoopback(new URL(server).hostname))

/** Shows text from a server or an issuer. */
export const quoted = (text: string): string => printable(truncate(text.replace(/\s+/g, " "), 400))

const explain = (error: unknown): string => {
  if (error instanceof OAuthError) return `${error.message} (${error.code})`
  return error instanceof Error ? error.message : String(error)
}

/** One step of the library, whose requests keep to secure addresses and end in time. */
export const request = <A>(
  server: string,
  action: string,
  send: (fetchFn: typeof fetch) => Promise<A>,
  fix?: string
): Effect.Effect<A, UserError> =>
  Effect.tryPromise({
    try: (interrupted) =>
      send(async (url, init) => {
        if (!isSecure(String(url), server)) throw new Error(`${url} is not an https address.`)
        const signal = AbortSignal.any([interrupted, AbortSignal.timeout(TIMEOUT_MILLIS)])
        return fetch(url, { ...init, signal }).catch((error: Error) => {
          throw new TypeError(`${url} cannot be reached: ${explain(error.cause ?? error)}`)
        })
      }),
    catch: (error) =>
      new UserError({ message: `Could not ${action}: ${quoted(explain(error))}`, fix })
  })

/** Gives nothing if the server does not use OAuth, as when it takes a shared token. */
export const discover = Effect.fnUntraced(function* (
  url: string,
  resourceMetadataUrl: URL | undefined
): Effect.fn.Return<Issuer | undefined, UserError> {
  const server = serverOf(url)
  const found = yield* request(server, "find the server's issuer", (fetchFn) =>
    discoverOAuthServerInfo(server, {
      fetchFn,
      ...(resourceMetadataUrl && { resourceMetadataUrl })
    })
  )
  const { authorizationServerMetadata: metadata, resourceMetadata } = found
  const { resource = server, scopes_supported: scopes = [] } = resourceMetadata ?? {}
  // Or a server could have us fetch it a token that is good at another.
  if (!checkResourceAllowed({ requestedResource: server, configuredResource: resource })) {
    return yield* new UserError({
      message: `The server at ${server} asks for a token for ${quoted(resource)}.`,
      fix: "If that is the same server, use it as --url, or correct the server's MCP_PUBLIC_URL."
    })
  }
  if (metadata) return { metadata, resource, scopes }
  if (!resourceMetadata) return undefined
  return yield* new UserError({
    message: `The server's issuer, ${quoted(found.authorizationServerUrl)}, publishes no metadata.`,
    fix: "Check the server's MCP_AUTH_ISSUER."
  })
})
