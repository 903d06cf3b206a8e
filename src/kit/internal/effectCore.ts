/**
 * The parts of the policy and the protocol that Effect's public API cannot express. This is the only file of the
 * core that relies on how Effect's MCP server is built inside.
 */
import { Cause, Context, Effect, type Exit, Predicate, Record, type Scope } from "effect"
import { type McpProtocol, McpSchema, McpServer } from "effect/ai"
import * as Policy from "../Policy.ts"
import type { Server } from "../Server.ts"
import * as ToolCall from "../ToolCall.ts"
import * as Access from "./Access.ts"
import { withHints } from "./clientHints.ts"
import { type Node, record } from "./json.ts"
import { notFound } from "./mcpAccess.ts"
import { wholeSchemas } from "./presentation.ts"
import { goesInRounds, inRounds, METHODS_THAT_ASK, Sealer } from "./rounds.ts"
import { SCHEMAS_KEY, Serverless } from "./seams.ts"

type Request = McpSchema.McpRequestContext["Service"]

interface Invocation {
  readonly clientId: number
  readonly protocol: Request
  readonly requestContext: Request
}

type Rejection = { readonly _tag: string; readonly code?: number; readonly message: string }
type List<A> = (invocation: Invocation) => Effect.Effect<ReadonlyArray<A>, unknown>

interface Core {
  readonly tools: {
    readonly list: List<McpSchema.Tool>
    readonly call: (call: object, invocation: Invocation) => Effect.Effect<unknown, Rejection>
  }
  readonly resources: {
    readonly list: List<McpSchema.Resource>
    readonly listTemplates: List<McpSchema.ResourceTemplate>
    readonly read: (uri: string, invocation: Invocation) => Effect.Effect<unknown, unknown>
  }
}

export type Middleware = McpServer.middleware.Fn<never, McpSchema.McpErrorBase, never>

/** Middleware is in a context under such keys, each with an array of functions. */
export const isMiddlewareKey = (key: string): boolean =>
  key.startsWith("effect/ai/McpServer/Middleware-")

export const stateOf = (
  server: McpServer.McpServer["Service"]
): { readonly core: Core; readonly globalMiddleware: Array<Middleware> } =>
  Reflect.get(server, Object.getOwnPropertySymbols(server)[0]!)

/** What a handler learns of a caller that is no MCP client: it can be asked nothing. */
export const outsideMcp: Request = {
  clientId: -1,
  protocolVersion: "2026-07-28",
  clientCapabilities: {}
}

/** The HTTP transport answers a question with this error code if the client's answer cannot arrive. */
export const NO_WAY_BACK = -32090

const currentInvocation = Effect.contextWith((context: Context.Context<never>) => {
  const request = Context.getOrElse(context, McpSchema.McpRequestContext, () => outsideMcp)
  return Effect.succeed({ clientId: request.clientId, protocol: request, requestContext: request })
})

class InnerCall extends Context.Service<InnerCall, Effect.Effect<unknown>>()("kit/InnerCall") {}

const toFailure = (name: string, { _tag, code, message }: Rejection): ToolCall.Failure => {
  if (_tag === "ToolNotFound") return Access.Unknown.named(name)
  if (code === McpSchema.INTERNAL_ERROR_CODE) return new ToolCall.Internal()
  const isInvalid = code === McpSchema.INVALID_PARAMS_ERROR_CODE
  return isInvalid ? new McpSchema.InvalidParams({ message }) : Policy.forbid(message)
}

/**
 * Effect runs middleware only around what is registered, so each item of a kind gets a stand-in
 * tool on a server that nobody connects to.
 */
const withStandIns = Effect.fnUntraced(function* (
  access: Access.Access["Service"],
  extensions: Context.Context<never>,
  kind: "tool" | "event",
  items: ReadonlyArray<Access.Item>
): Effect.fn.Return<Access.Access["Service"], never, McpServer.McpServer | Scope.Scope> {
  const standIns = yield* McpServer.McpServer.make
  const { core, globalMiddleware } = stateOf(standIns)
  globalMiddleware.push(...stateOf(yield* McpServer.McpServer).globalMiddleware)
  const done = new McpSchema.CallToolResult({ content: [] })
  for (const { name } of items) {
    yield* standIns.addTool({
      tool: new McpSchema.Tool({ name, inputSchema: { type: "object" } }),
      annotations: Context.empty(),
      services: extensions,
      handle: () => Effect.as(Effect.flatten(InnerCall), done) as Effect.Effect<typeof done>
    })
  }
  const targetOf = (item: Access.Item) =>
    kind === "event" ? item.event : item.kind === "tool" ? item.name : undefined

  const around = Effect.fnUntraced(function* <A, E, R>(
    item: Access.Item,
    name: string,
    input: unknown,
    call: Effect.Effect<A, E, R>
  ) {
    let outcome!: Exit.Exit<A, E>
    const inner = Effect.map(Effect.exit(call), (exit) => (outcome = exit))
    const args = kind === "tool" ? input : (record(input)["arguments"] ?? {})
    yield* core.tools.call({ name, arguments: args }, yield* currentInvocation).pipe(
      Effect.provideService(InnerCall, inner as Effect.Effect<unknown>),
      Effect.mapError((rejection) => toFailure(item.name, rejection) as E)
    )
    return yield* outcome
  })
  return {
    ...access,
    enter: (item, input, call) => {
      const target = targetOf(item)
      return access.enter(item, input, target ? around(item, target, input, call) : call)
    },
    list: Effect.fnUntraced(function* (entries) {
      if (!entries.some(({ item }) => targetOf(item))) return yield* access.list(entries)
      const listed = yield* Effect.orElseSucceed(
        core.tools.list(yield* currentInvocation),
        () => []
      )
      const passing = new Set([undefined, ...listed.map(({ name }) => name)])
      return yield* access.list(entries.filter(({ item }) => passing.has(targetOf(item))))
    })
  }
})

/** Applies the extensions' middleware and visibility to events, and to the other surfaces' tools. */
export const withMiddleware = Effect.fnUntraced(function* (
  access: Access.Access["Service"],
  extensions: Context.Context<never>,
  tools: ReadonlyArray<Access.Item>
): Effect.fn.Return<Access.Access["Service"], never, McpServer.McpServer | Scope.Scope> {
  const { globalMiddleware } = stateOf(yield* McpServer.McpServer)
  const hasLocal = [...extensions.mapUnsafe.keys()].some(isMiddlewareKey)
  if (!hasLocal && globalMiddleware.length === 0) return access
  const events = [...access.registered.values()].filter(({ kind }) => kind === "event")
  const forTools = yield* withStandIns(access, extensions, "tool", tools)
  return yield* withStandIns(forTools, extensions, "event", events)
})

/** Set while a resource is read only to learn whether the caller may. Its content is not run. */
export const Rehearsal = Context.Reference<"notify" | "list" | undefined>("kit/Rehearsal", {
  defaultValue: () => undefined
})

/** A template that lists its resources. `mayRead` asks everything that a read would. */
export interface Lister extends Access.Item {
  readonly list: (
    mayRead: (uri: string) => Effect.Effect<boolean>
  ) => Effect.Effect<ReadonlyArray<McpSchema.Resource>, never, McpSchema.McpRequestContext>
}

/** Whether the caller could read the resource, by every rule that a read would meet. */
export const mayRead = (
  { resources }: Core,
  purpose: "notify" | "list",
  uri: unknown
): Effect.Effect<boolean> =>
  Effect.flatMap(currentInvocation, (invocation) => resources.read(String(uri), invocation)).pipe(
    Effect.provideService(Rehearsal, purpose),
    Effect.provideService(Access.OnRefusal, () => {}),
    Effect.isSuccess
  )

const guardResources = (
  core: Core,
  { registered, scopesOf }: Access.Access["Service"]
): Core["resources"] => {
  // Effect makes the resources of a skill itself, with no way to add to their `_meta`.
  const withScopes = (resource: McpSchema.Resource): McpSchema.Resource => {
    const item = registered.get(`resource ${resource.uri}`)
    const _meta = item?.kind === "skill" && Access.scopesMeta(item, scopesOf(item))
    return _meta ? new McpSchema.Resource({ ...resource, _meta }) : resource
  }
  const isLister = (item?: Access.Item): item is Lister => item !== undefined && "list" in item
  return {
    ...core.resources,
    list: Effect.fnUntraced(function* (invocation) {
      const fixed = (yield* core.resources.list(invocation)).map(withScopes)
      if (![...registered.values()].some(isLister)) return fixed
      const listed = yield* Effect.forEach(
        (yield* core.resources.listTemplates(invocation))
          .map(({ uriTemplate }) => registered.get(`resource ${uriTemplate}`))
          .filter(isLister),
        ({ list }) => list((uri) => mayRead(core, "list", uri))
      ).pipe(Effect.provideService(McpSchema.McpRequestContext, invocation.requestContext))
      return [...new Map([...fixed, ...listed.flat()].map((it) => [it.uri, it])).values()]
    }),
    // Effect's own error differs from ours, which would tell a hidden resource from a missing one.
    read: (uri, invocation) =>
      Effect.mapError(core.resources.read(uri, invocation), (error) =>
        Predicate.isTagged(error, "ResourceNotFound")
          ? notFound(uri, invocation.requestContext.protocolVersion)
          : error
      )
  }
}

const unabridged = (tool: McpSchema.Tool): McpSchema.Tool => {
  const inputSchema = wholeSchemas.get(tool.inputSchema) as McpSchema.ToolJson | undefined
  return inputSchema ? new McpSchema.Tool({ ...tool, inputSchema }) : tool
}

const withWholeSchemas = (tools: Core["tools"]): Core["tools"] => ({
  ...tools,
  list: (invocation) =>
    invocation.requestContext.requestMetadata?.[SCHEMAS_KEY] === "whole"
      ? Effect.map(tools.list(invocation), (listed) => listed.map(unabridged))
      : tools.list(invocation)
})

interface Lifecycle {
  readonly subscribe: (uri: string, ...rest: Array<unknown>) => Effect.Effect<void, unknown>
}

/** Answers one method. Its parameters and its result are in their form on the wire. */
export type Handler = (params: Node, options: unknown) => Effect.Effect<Node, unknown>

interface Target {
  readonly install: (
    protocol: unknown,
    rpcs: unknown,
    handlers: Readonly<Record<string, Handler>>
  ) => Effect.Effect<void>
  readonly context: {
    readonly sendNotification: (
      revision: string,
      clientId: number,
      notification: McpProtocol.ProjectedNotification
    ) => Effect.Effect<void>
  }
}

/**
 * Lists the resources of templates, tells of an update only those who may read the resource, seals
 * the state between a request's rounds, and adds the server's hints.
 */
export const adapt = (
  adapter: McpProtocol.ProtocolAdapter,
  server: Server
): McpProtocol.ProtocolAdapter => ({
  ...adapter,
  installHandlers: Effect.fnUntraced(function* (
    core: Core,
    lifecycle: Lifecycle | undefined,
    target: Target
  ) {
    const ifMayRead = <E>(uri: unknown, effect: () => Effect.Effect<void, E>) =>
      Effect.flatMap(mayRead(core, "notify", uri), (may) => (may ? effect() : Effect.void))
    // On stdio, a session's updates are sent outside any request, so subscribing is checked.
    const subscribe: Lifecycle["subscribe"] = (uri, ...rest) =>
      ifMayRead(uri, () => lifecycle!.subscribe(uri, ...rest))
    const sendNotification: Target["context"]["sendNotification"] = (...args) => {
      const [, , { payload, tag }] = args
      const send = () => target.context.sendNotification(...args)
      const isUpdate = tag === "notifications/resources/updated"
      return isUpdate ? ifMayRead(record(payload)["uri"], send) : send()
    }
    // Without a way to send, Effect neither announces nor accepts `subscriptions/listen`.
    const context = {
      ...target.context,
      sendNotification: (yield* Serverless) ? undefined : sendNotification
    }
    const access = yield* Access.current
    const sealer = yield* Sealer
    const complete = (handler: Handler, method: string) => {
      const hinted = withHints(server, access, method, handler)
      const asks = goesInRounds(adapter) && METHODS_THAT_ASK.includes(method)
      return asks ? inRounds(sealer, method, hinted) : hinted
    }
    const install: Target["install"] = (protocol, rpcs, handlers) =>
      target.install(protocol, rpcs, Record.map(handlers, complete))
    yield* adapter.installHandlers(
      { ...core, resources: guardResources(core, access), tools: withWholeSchemas(core.tools) },
      lifecycle && { ...lifecycle, subscribe },
      { ...target, context, install }
    )
  })
})

const LIST_CHANGED = "notifications/tools/list_changed"

/** Adds tools in one step, without the notification that Effect sends for each of them. */
export const addQuietly = (
  server: McpServer.McpServer["Service"],
  tools: ReadonlyArray<Parameters<McpServer.McpServer["Service"]["addTool"]>[0]>
): void => {
  const announce = server.notifications[LIST_CHANGED]
  Reflect.set(server.notifications, LIST_CHANGED, () => Effect.void)
  try {
    Effect.runSync(Effect.forEach(tools, (tool) => server.addTool(tool), { discard: true }))
  } finally {
    Reflect.set(server.notifications, LIST_CHANGED, announce)
  }
}

/** Fails on the first repeated key: Effect would keep the last registration and say nothing. */
export const refuseRepeats = (
  kind: string,
  keys: ReadonlyArray<string>
): Effect.Effect<void, Cause.IllegalArgumentError> => {
  const repeat = keys.toSorted().find((key, index, sorted) => sorted[index - 1] === key)
  return repeat === undefined
    ? Effect.void
    : Effect.fail(new Cause.IllegalArgumentError(`Cannot serve the ${kind} "${repeat}" twice.`))
}
