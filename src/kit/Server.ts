import { Array as Arr, Context, Effect, Layer, type Schema, type Scope, Struct } from "effect"
import { McpProtocol, type McpSchema, McpServer, type Tool } from "effect/ai"
import * as Access from "./internal/Access.ts"
import { type CacheHints, checkCacheHint, type Icon } from "./internal/clientHints.ts"
import * as effectCore from "./internal/effectCore.ts"
import { guardExtensions, hide } from "./internal/mcpAccess.ts"
import { makeSealer, Sealer } from "./internal/rounds.ts"
import * as McpPrompt from "./McpPrompt.ts"
import * as McpResource from "./McpResource.ts"
import * as McpToolkit from "./McpToolkit.ts"
import type { Around, BeforeHook, Caller } from "./Policy.ts"
import * as ToolCall from "./ToolCall.ts"

/** Newest first: Effect offers the first one with sessions to a client whose revision it does not know. */
export const protocols: Arr.NonEmptyReadonlyArray<McpProtocol.ProtocolAdapter> = [
  McpProtocol.v2026_07_28,
  McpProtocol.v2025_11_25,
  McpProtocol.v2025_06_18,
  McpProtocol.v2025_03_26,
  McpProtocol.v2024_11_05
]

/** A `Context.Service` class with a static `layer` that provides its own dependencies. */
export interface Service<Provided = never> {
  readonly key: string
  readonly layer: Layer.Layer<Provided, unknown>
  /** Added to the server's instructions. The service of an imported API says what its tools cover. */
  readonly instructions?: string
  /** It is built before the other services, whose layers can find it with `Effect.serviceOption`. */
  readonly startsFirst?: boolean
}

/** Adds MCP middleware or a protocol extension to the server. */
export interface Extension<R = unknown> {
  /**
   * Written against Effect's `McpServer`: middleware, skills, tool sources. Middleware and
   * visibility apply to the tools on every surface, and may use `Caller` and the services.
   */
  readonly layer?: Layer.Layer<never, unknown, R>
  /** Served like the server's own tools, on every surface. */
  readonly tools?: ReadonlyArray<McpToolkit.Handler>
  /** Built last, for work that runs under the whole policy outside any request. */
  readonly start?: (server: Server) => Layer.Layer<never, unknown, unknown>
  /** Stops the start by failing. Unlike `layer`, it runs without the services. */
  readonly check?: Effect.Effect<void, unknown>
  /** Runs once the HTTP server listens, to log what whoever deploys it should know. */
  readonly whenListening?: Effect.Effect<void, never, R>
  /** Announced to clients under `capabilities.extensions`. */
  readonly capabilities?: Readonly<Record<`${string}/${string}`, Schema.JsonObject>>
  /** Annotates each tool as MCP serves it, as an app does to link a tool to its view. */
  readonly annotate?: (tool: Tool.Any) => Tool.Any
  /** Adds methods to a protocol revision. */
  readonly adapt?: (protocol: McpProtocol.ProtocolAdapter) => McpProtocol.ProtocolAdapter
}

/** What `import * as items from "./items/index.ts"` gives. */
type Index<Item> = Readonly<Record<string, Item>>

/** A server's name and items, as `make` returns them. Every transport serves the same value. */
export interface Server<
  Tools extends Index<McpToolkit.Handler> = Index<McpToolkit.Handler>,
  Resources extends Index<McpResource.McpResource> = Index<McpResource.McpResource>,
  Prompts extends Index<McpPrompt.McpPrompt> = Index<McpPrompt.McpPrompt>,
  Services extends Index<Service> = Index<Service>,
  Extensions extends Index<Extension> = Index<Extension>,
  Hooked = never
> {
  readonly name: string
  readonly version: string
  /** The name that a client shows to people. */
  readonly title?: string
  readonly description?: string
  readonly websiteUrl?: string
  /** `pack` puts the first PNG into its bundle: `icons: [{ src: logo, mimeType: "image/png" }]`. */
  readonly icons?: ReadonlyArray<Icon>
  /** How long a client may reuse each list: `cacheHints: { tools: { ttl: "5 minutes" } }`. */
  readonly cacheHints?: CacheHints
  /** How to use the server, for the model. Claude Code reads the first 4,096 characters. */
  readonly instructions?: string
  readonly tools: Tools
  readonly resources: Resources
  readonly prompts: Prompts
  readonly services: Services
  readonly extensions: Extensions
  /** The scopes of every item that names none of its own. */
  readonly defaultScopes?: ReadonlyArray<string> | undefined
  readonly around?: Around<Hooked> | undefined
  /** Set by `showHidden` from #kit/testing. */
  readonly showsHidden?: boolean | undefined
}

type Required<Item> = Item extends McpToolkit.Handler
  ? McpToolkit.Requirements<Item>
  : Item extends { readonly content: Effect.Effect<unknown, unknown, infer R> }
    ? R
    : Item extends McpPrompt.McpPrompt<infer R>
      ? R
      : Item extends { readonly layer?: Layer.Layer<never, unknown, infer R> }
        ? unknown extends R
          ? never
          : R
        : never

type Provided<S> = S extends Service<infer Provides> ? Provides : never

/** What a handler receives with each request. */
type Ambient = Caller | Scope.Scope | McpSchema.McpRequestContext | McpServer.McpServer

type Available<Services> = Provided<Services[keyof Services]> | Ambient

/** `Hooked` is what the `around` hook provides. Effect's middleware marks its services too. */
type Missing<Needs, Has, Hooked> =
  | Exclude<McpServer.McpRequest.Without<Needs>, Has | Hooked>
  | Exclude<McpServer.McpRequest.Only<"BeforeHook" | "Requires", Needs>, Has>

/** A sentence for each item that lacks a service. TypeScript prints it as the expected type. */
type Lacking<Kind extends string, Items, Has, Hooked> = {
  [Name in keyof Items & string]: Sentence<
    `${Kind} ${Name}`,
    Missing<Required<Items[Name]>, Has, Hooked>
  >
}[keyof Items & string]

type Sentence<User extends string, Service> = [Service] extends [never]
  ? never
  : [`The ${User} needs this service. Export it from src/services/index.ts:`, Service]

/** The second test builds the union anew, or TypeScript would print its name and not its members. */
type Checked<Services, Sentences> = [Sentences] extends [never]
  ? Services
  : Sentences extends [infer Text, infer Service]
    ? readonly [Text, Service]
    : never

/**
 * Puts a server together from its index files. It does not compile if an item uses a service
 * that is not in `services`.
 *
 * @example
 * import * as tools from "./tools/index.ts" // and the same for the other four
 *
 * export const server = Server.make({
 *   name: "notes",
 *   version: "1.0.0",
 *   instructions: "Search the notes before you add one.",
 *   tools,
 *   resources,
 *   prompts,
 *   services,
 *   extensions
 * })
 */
export const make = <
  Tools extends Index<McpToolkit.Handler>,
  Resources extends Index<McpResource.McpResource>,
  Prompts extends Index<McpPrompt.McpPrompt>,
  Services extends Index<Service>,
  Extensions extends Index<Extension>,
  Hooked = never,
  RHook = never
>(
  server: Omit<Server<Tools, Resources, Prompts, Services, Extensions>, "around" | "services"> & {
    readonly services: Checked<
      Services,
      | Lacking<"tool", Tools, Available<Services>, Hooked>
      | Lacking<"resource", Resources, Available<Services>, Hooked>
      | Lacking<"prompt", Prompts, Available<Services>, Hooked>
      | Lacking<"extension", Extensions, Available<Services>, Hooked>
      // The hook of a server that was spread into this one has been checked already.
      | Sentence<
          "around hook",
          Missing<BeforeHook<unknown extends RHook ? never : RHook>, Available<Services>, Hooked>
        >
    >
    /**
     * Runs around every call of every item, on every surface, and sees refusals too. To give the
     * handlers a service, such as a tenant, provide it to `next: Policy.Next<Tenant>`, and
     * type `call` as `Policy.Call`.
     *
     * @example
     * around: (next, { caller, name }) =>
     *   Effect.onExit(next, (exit) => Effect.logInfo(caller.id, name, exit._tag))
     */
    readonly around?: Around<Hooked, RHook> | undefined
  }
): Server<Tools, Resources, Prompts, Services, Extensions, Hooked> => {
  const added = Object.entries(server.extensions).flatMap(([key, { tools = [] }]) =>
    tools.map((handler) => [`${key}_${handler.tool.name}`, handler])
  )
  const tools =
    added.length === 0 ? server.tools : { ...Object.fromEntries(added), ...server.tools }
  return { ...server, tools } as Server<Tools, Resources, Prompts, Services, Extensions, Hooked>
}

const layerUnlessProvided = (services: ReadonlyArray<Service>): Layer.Layer<never, unknown> =>
  Layer.unwrap(
    Effect.map(Effect.context<never>(), (provided) =>
      Layer.mergeAll(
        Layer.empty,
        ...services.filter(({ key }) => !provided.mapUnsafe.has(key)).map(({ layer }) => layer)
      )
    )
  )

/** Builds the server's services, except those already provided: that is how a test replaces one. */
export const layerServices = (server: Server): Layer.Layer<never, unknown> => {
  const all = Object.values(server.services)
  return Layer.provideMerge(
    layerUnlessProvided(all.filter(({ startsFirst }) => !startsFirst)),
    layerUnlessProvided(all.filter(({ startsFirst }) => startsFirst))
  )
}

const layerPolicy = (server: Server) =>
  Layer.effectContext(
    Effect.gen(function* () {
      const access = yield* Access.load(server)
      const sealer = yield* makeSealer()
      for (const [list, hint] of Object.entries(server.cacheHints ?? {})) {
        yield* checkCacheHint(`cacheHints.${list}`, hint)
      }
      const all = Object.values(server.extensions)
      yield* Effect.all(all.flatMap(({ check }) => check ?? []))
      const extensions = yield* Layer.mergeAll(
        Layer.empty,
        ...all.flatMap(({ layer }) => layer ?? [])
      ).pipe(
        Layer.provide(guardExtensions),
        Layer.build,
        Effect.provideService(Access.Access, access)
      )
      const own = Object.values(server.tools).map(({ tool }) => ToolCall.itemOf(tool))
      const added = (yield* McpServer.McpServer).tools.map(({ annotations, tool }) =>
        ToolCall.itemOf({ name: tool.name, annotations })
      )
      yield* Access.checkNames(access.settings, [...own, ...added])
      const toolsets = Access.toolsetsOf([...own, ...added])
      const complete = yield* effectCore.withMiddleware(access, extensions, own)
      return extensions.pipe(
        Context.add(Access.Access, { ...complete, toolsets }),
        Context.add(Sealer, sealer)
      )
    })
  )

/**
 * What every surface runs in: the services, the extensions, the policy and Effect's registry. Build
 * it with a memo map of its own, or two servers in one process would share a registry.
 */
export const layer = (server: Server): Layer.Layer<Running, unknown> =>
  Layer.mergeAll(
    Layer.empty,
    ...Object.values(server.extensions).flatMap(({ start }) => start?.(server) ?? [])
  ).pipe(
    Layer.provideMerge(layerPolicy(server)),
    Layer.provideMerge(McpServer.McpServer.layer),
    Layer.provideMerge(layerServices(server))
  ) as Layer.Layer<Running, unknown>

/** The services that `layer` provides to a transport. */
export type Running = McpServer.McpServer | Access.Access

/** What `options` returns, for Effect's `McpServer`. */
export interface Options extends Pick<Server, "name" | "version" | "description" | "instructions"> {
  readonly protocols: typeof protocols
  readonly extensions?: NonNullable<Extension["capabilities"]>
  /** Needs `layer` around it. */
  readonly registrations: Layer.Layer<never, unknown, Running>
}

/** The options for `McpServer.runStdio` and `McpServer.layerHttp`. */
export const options = (
  server: Server,
  transport: { readonly isNarrowedByUrl?: boolean } = {}
): Options => {
  const { extensions: index, prompts, resources, tools } = server
  const extensions = Object.values(index)
  const capabilities = extensions.flatMap((extension) =>
    Object.entries(extension.capabilities ?? {})
  )
  const instructions = [server, ...Object.values(server.services)]
    .flatMap((it) => it.instructions || [])
    .join("\n\n")
  const offered = Object.values(tools).filter(
    ({ tool }) =>
      server.showsHidden === true || !Context.get(tool.annotations, ToolCall.OptOut).includes("mcp")
  )
  const annotated = offered.map((handler) => ({
    ...handler,
    tool: extensions.reduce((tool, { annotate }) => annotate?.(tool) ?? tool, handler.tool)
  }))
  const items = Layer.mergeAll(
    McpToolkit.layer(Object.fromEntries(annotated.entries()), { areServicesAmbient: true }),
    McpResource.layer(resources),
    McpPrompt.layer(prompts)
  )
  return {
    ...Struct.pick(server, ["name", "version", "description"]),
    ...(instructions !== "" && { instructions }),
    protocols: Arr.map(protocols, (protocol) =>
      extensions.reduce(
        (adapted, { adapt }) => adapt?.(adapted) ?? adapted,
        effectCore.adapt(protocol, server)
      )
    ),
    ...(capabilities.length > 0 && { extensions: Object.fromEntries(capabilities) }),
    // `make` has checked that `layer` provides the rest.
    registrations: Layer.provide(hide(transport), items) as Options["registrations"]
  }
}
