/** What a client is told that changes no result: how to show the server, and what it may cache. */
import { Cause, Duration, Effect, Predicate, Struct } from "effect"
import { McpSchema } from "effect/ai"
import * as Base64 from "effect/encoding/Base64"
import type { Server } from "../Server.ts"
import type * as Access from "./Access.ts"
import type { Handler } from "./effectCore.ts"
import { type Node, record } from "./json.ts"

/** An image for a server or an item: an `https:` URL, or the bytes of a `bytes:` import. */
export type Icon = (
  | { readonly src: string; readonly mimeType?: string }
  | { readonly src: Uint8Array; readonly mimeType: string }
) & {
  /** Such as `"48x48"`, or `"any"` for SVG. */
  readonly sizes?: ReadonlyArray<string>
  /** The background that it is drawn for. */
  readonly theme?: "light" | "dark"
}

const urlOf = ({ mimeType, src }: Icon): string =>
  Predicate.isString(src) ? src : `data:${mimeType};base64,${Base64.encode(src)}`

/** The description of an item, with its icons as a client gets them. */
export const withIcons = <A extends { readonly icons?: ReadonlyArray<Icon> | undefined }>({
  icons,
  ...rest
}: A) => ({
  ...rest,
  ...(icons?.length && {
    icons: icons.map((icon) => new McpSchema.Icon({ ...icon, src: urlOf(icon) }))
  })
})

/** How long a client may reuse a result, from protocol version 2026-07-28. */
export interface CacheHint {
  readonly ttl: Duration.Input
  /** `"public"` lets a proxy give it to any user. It has no effect where the policy can differ. */
  readonly cacheScope?: "private" | "public"
}

export type CacheHints = {
  readonly [
    List in "discover" | "tools" | "prompts" | "resources" | "resourceTemplates" | "skills"
  ]?: CacheHint
}

const LISTS: Record<keyof CacheHints, readonly [method: string, kinds: ReadonlyArray<string>]> = {
  discover: ["server/discover", []],
  tools: ["tools/list", ["tool"]],
  prompts: ["prompts/list", ["prompt"]],
  resources: ["resources/list", ["resource", "skill"]],
  resourceTemplates: ["resources/templates/list", ["resource"]],
  skills: ["skills/list", ["skill"]]
}

const millisOf = ({ ttl }: CacheHint): number => Math.floor(Duration.toMillis(ttl))

export const checkCacheHint = (
  subject: string,
  hint: CacheHint | undefined
): Effect.Effect<void, Cause.IllegalArgumentError> => {
  const millis = hint ? millisOf(hint) : 0
  return Number.isSafeInteger(millis) && millis >= 0
    ? Effect.void
    : Effect.fail(
        new Cause.IllegalArgumentError(`The ttl of ${subject} must be finite, and not negative.`)
      )
}

export const cacheFields = (hint: CacheHint, isSameForAll: boolean): Node => ({
  ttlMs: millisOf(hint),
  cacheScope: (isSameForAll && hint.cacheScope) || "private"
})

/** Effect has no hint for a read, so a resource leaves its own under this key of `_meta`. */
export const CACHE_META_KEY = "kit/cache"

const SERVER_INFO = "io.modelcontextprotocol/serverInfo"

/** Adds the hints to the result of a method, if it has any. */
export const withHints = (
  server: Server,
  { registered, settings }: Access.Access["Service"],
  method: string,
  handler: Handler
): Handler => {
  // Effect would drop the title, and repeat the icons in every result.
  const about = () => withIcons(Struct.pick(server, ["title", "icons", "websiteUrl"]))
  const changes: Array<(result: Node, params: Node) => Node> = []
  if (method === "initialize") {
    changes.push((result) => ({
      ...result,
      serverInfo: { ...record(result["serverInfo"]), ...about() }
    }))
  }
  if (method === "server/discover") {
    changes.push((result) => {
      const meta = record(result["_meta"])
      return {
        ...result,
        _meta: { ...meta, [SERVER_INFO]: { ...record(meta[SERVER_INFO]), ...about() } }
      }
    })
  }
  if (method === "resources/read") {
    changes.push((result, params) => {
      const { [CACHE_META_KEY]: fields, ..._meta } = record(result["_meta"])
      if (fields === undefined) return result
      // What was made from the user's answers must not be cached.
      const applies = "ttlMs" in result && !params["inputResponses"] && !params["requestState"]
      return { ...result, _meta, ...(applies && record(fields)) }
    })
  }
  for (const [list, hint] of Object.entries(server.cacheHints ?? {})) {
    const [listing, kinds] = LISTS[list as keyof CacheHints]
    if (method !== listing || hint === undefined) continue
    const differs = (item: Access.Item) =>
      kinds.includes(item.kind) && (settings.hidesForbidden || item.visible || "list" in item)
    changes.push((result) =>
      "ttlMs" in result
        ? { ...result, ...cacheFields(hint, ![...registered.values()].some(differs)) }
        : result
    )
  }
  if (changes.length === 0) return handler
  return (params, options) =>
    Effect.map(handler(params, options), (result) =>
      changes.reduce((changed, change) => change(changed, params), result)
    )
}
