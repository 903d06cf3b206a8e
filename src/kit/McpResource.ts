import { Array as Arr, Cause, Context, Effect, Layer, Predicate } from "effect"
import { McpSchema, McpServer } from "effect/ai"
import * as Access from "./internal/Access.ts"
import {
  CACHE_META_KEY,
  cacheFields,
  type CacheHint,
  checkCacheHint,
  type Icon,
  withIcons
} from "./internal/clientHints.ts"
import { type Lister, refuseRepeats, Rehearsal } from "./internal/effectCore.ts"
import {
  type Complete,
  completions,
  ResourceNotFound,
  scrubFailures
} from "./internal/mcpAccess.ts"
import * as UriTemplate from "./internal/UriTemplate.ts"
import { type BeforeHook, Caller, Forbidden, type Rules } from "./Policy.ts"

/** What a resource holds. A string is sent as text, and bytes are sent as a blob. */
export type Content = string | Uint8Array | McpSchema.ReadResourceResult

interface Description {
  readonly name: string
  readonly title?: string
  readonly description?: string
  readonly mimeType?: string
  readonly icons?: ReadonlyArray<Icon>
}

interface Readable extends Description {
  /** How long a client may reuse what it has read: `cacheHint: { ttl: "1 hour" }`. */
  readonly cacheHint?: CacheHint
}

/** A resource at one URI, as `make` returns it. `R` is the services that it uses. */
export interface Static<R = unknown> extends Readable, Rules {
  readonly uri: string
  readonly content: Effect.Effect<Content, unknown, R>
}

/** One resource of a template. Its `name` is its URI unless given, and its type the template's. */
export interface Listed extends Partial<Description> {
  readonly uri: string
}

type List<R> = (caller: Caller["Service"]) => Effect.Effect<ReadonlyArray<Listed>, unknown, R>

/** A resource template, as `template` returns it. `R` is the services that it uses. */
export interface Template<R = unknown> extends Readable, Rules {
  readonly uriTemplate: string
  readonly completion?: Readonly<Partial<Record<string, Complete<R>>>>
  readonly list?: List<unknown>
  readonly content: (variables: never) => Effect.Effect<Content, unknown, R>
}

/** Anything that `src/resources/index.ts` may export. */
export type McpResource<R = unknown> = Static<R> | Template<R>

type Variables<Uri extends string> = { readonly [K in UriTemplate.Variable<Uri>]: string }

/**
 * Declares a resource at one URI. Export it from `src/resources/index.ts` to serve it.
 *
 * @example
 * export const guide = McpResource.make({
 *   name: "guide",
 *   uri: "docs://guide",
 *   mimeType: "text/markdown",
 *   content: Effect.succeed("# Guide")
 * })
 */
export const make = <R = never, RVisible = never, RAuthorize = never>(
  resource: Readable &
    Rules<{}, RVisible, RAuthorize> & {
      readonly uri: string
      readonly content: Effect.Effect<Content, unknown, R>
    }
): Static<R | RAuthorize | BeforeHook<RVisible>> => resource

/**
 * Declares a resource at every URI that fits a template. `{name}` matches one path segment, and
 * `{+name}` may match several. A value that could leave a folder, such as `../x`, never reaches
 * `content`.
 *
 * @example
 * export const note = McpResource.template({
 *   name: "note",
 *   uriTemplate: "notes://{id}",
 *   content: Effect.fn(function* ({ id }) {
 *     return notes.get(id) ?? (yield* new ResourceNotFound())
 *   })
 * })
 */
export const template = <
  const Uri extends string,
  Completed extends UriTemplate.Variable<Uri> = never,
  R = never,
  RC = never,
  RList = never,
  RVisible = never,
  RAuthorize = never
>(
  resource: Readable &
    Rules<Variables<Uri>, RVisible, RAuthorize> & {
      readonly uriTemplate: Uri
      readonly completion?: { readonly [K in Completed]: Complete<RC> }
      /** The caller's own resources, for `resources/list`. Any they may not read is left out. */
      readonly list?: List<RList>
      readonly content: (variables: Variables<Uri>) => Effect.Effect<Content, unknown, R>
    }
): Template<R | RC | RList | RAuthorize | BeforeHook<RVisible>> => resource

const toResult = (body: Content, uri: string, mimeType?: string): McpSchema.ReadResourceResult => {
  const about = mimeType === undefined ? { uri } : { uri, mimeType }
  if (Predicate.isString(body)) return { contents: [{ ...about, text: body }] }
  if (body instanceof Uint8Array) return { contents: [{ ...about, blob: body }] }
  return { ...body, contents: body.contents.map((part) => ({ ...about, ...part })) }
}

const read = Effect.fnUntraced(function* (
  access: Access.Access["Service"],
  resource: McpResource,
  uri: string,
  variables: object
) {
  const item: Access.Item = { ...resource, kind: "resource" }
  const rehearsal = yield* Rehearsal
  const work = Effect.fnUntraced(function* () {
    yield* Access.authorize(item, variables)
    if (rehearsal) return { contents: [] }
    const body = yield* "uri" in resource ? resource.content : resource.content(variables as never)
    const result = toResult(body, uri, resource.mimeType)
    if (resource.cacheHint === undefined) return result
    const isOpen = !item.visible && !item.authorize && access.scopesOf(item).length === 0
    const fields = cacheFields(resource.cacheHint, isOpen)
    return { ...result, _meta: { ...result._meta, [CACHE_META_KEY]: fields } }
  })
  if (rehearsal !== "list") {
    return yield* access.guard(item, { action: rehearsal ?? "call", input: { uri } }, work)
  }
  // The hook is already running, once, around the whole list.
  if (Caller.holds(yield* Caller, access.scopesOf(item))) return yield* work()
  return yield* new ResourceNotFound()
})

const lister =
  (access: Access.Access["Service"], resource: Template, list: List<unknown>): Lister["list"] =>
  (mayRead) => {
    const { mimeType, uriTemplate } = resource
    const item: Access.Item = { ...resource, kind: "resource" }
    const _meta = Access.scopesMeta(item, access.scopesOf(item))
    const shared = { mimeType, ...(_meta && { _meta }) }
    const listed = access
      .guard(item, { action: "list", input: {} }, () =>
        Effect.flatMap(Caller.use(list), (all) => Effect.filter(all, ({ uri }) => mayRead(uri)))
      )
      .pipe(
        Effect.map(
          Arr.map((it) => new McpSchema.Resource({ name: it.uri, ...shared, ...withIcons(it) }))
        ),
        Effect.catchIf(
          (error) => error instanceof Forbidden,
          () => Effect.succeed([])
        )
      )
    return scrubFailures(listed, "resources/list", uriTemplate)
  }

const compile = (resource: Template) => {
  const parsed = UriTemplate.parse(resource.uriTemplate)
  if (parsed !== undefined) return Effect.succeed({ resource, ...parsed })
  return Effect.fail(
    new Cause.IllegalArgumentError(
      `Cannot serve the resource template "${resource.uriTemplate}": use {name} and at most one {+name}, each name once, with text between them.`
    )
  )
}

/** Registers a resource index. */
export const layer = (
  index: Readonly<Record<string, McpResource>>
): Layer.Layer<never, Cause.IllegalArgumentError, McpServer.McpServer> =>
  Layer.effectDiscard(
    Effect.gen(function* () {
      const server = yield* McpServer.McpServer
      const shared = { services: yield* Effect.context<never>(), annotations: Context.empty() }
      const access = yield* Access.current
      const all = Object.values(index)
      yield* refuseRepeats(
        "resource",
        all.map((item) => ("uri" in item ? item.uri : item.uriTemplate))
      )

      for (const { cacheHint, name } of all)
        yield* checkCacheHint(`the resource ${name}`, cacheHint)

      const register = (key: string, item: Access.Item | Lister) => {
        access.registered.set(`resource ${key}`, item)
        const _meta = Access.scopesMeta(item, access.scopesOf(item))
        return _meta && { _meta }
      }

      for (const resource of all.filter((item) => "uri" in item)) {
        const { uri } = resource
        const meta = register(uri, { ...resource, kind: "resource" })
        yield* server.addResource({
          ...shared,
          resource: new McpSchema.Resource({ ...withIcons(resource), ...meta }),
          handle: scrubFailures(
            Effect.suspend(() => read(access, resource, uri, {})),
            "resources/read",
            uri
          )
        })
      }

      const templates = yield* Effect.forEach(
        all.filter((item) => "uriTemplate" in item),
        compile
      )
      const bySpecificity = templates.toSorted((a, b) => b.specificity - a.specificity)
      // Effect's router cannot span slashes and cuts values short, so each template takes every URI
      // there, and the right one is chosen here.
      const readAny = Effect.fnUntraced(function* (uri: string) {
        for (const { match, resource } of bySpecificity) {
          const variables = match(uri)
          if (variables === undefined) continue
          // A broader template must not answer for a hidden one.
          if (!(yield* access.sees({ ...resource, kind: "resource" }))) break
          return yield* read(access, resource, uri, variables)
        }
        return yield* new ResourceNotFound()
      })
      for (const { match, resource, variables: names } of templates) {
        const { completion, list, uriTemplate: target, ...rest } = resource
        const item: Access.Item = { ...rest, kind: "resource" }
        const meta = register(
          target,
          list ? { ...item, list: lister(access, resource, list) } : item
        )
        // By way of the URI, so that `authorize` gets only values that a read could give it.
        const decode = (args: Readonly<Record<string, string>>) =>
          Effect.try(() =>
            target.replace(/\{(\+?)(\w+)\}/g, (_, plus, name) =>
              encodeURIComponent(args[name] ?? "").replaceAll("%2F", plus ? "/" : "%2F")
            )
          ).pipe(Effect.flatMap((uri) => Effect.fromNullishOr(match(uri))))
        yield* server.addResourceTemplate({
          ...shared,
          template: new McpSchema.ResourceTemplate({ ...withIcons(resource), ...meta }),
          routerPath: "*",
          completions: completions(access, { item, target, names, completion, decode }),
          handle: (uri) => scrubFailures(readAny(uri), "resources/read", uri)
        })
      }
    })
  )
