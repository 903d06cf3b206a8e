/** Puts Effect's MCP server under the policy: what it shows, suggests and says of a failure. */
import { Cause, Context, Data, Effect, Layer, Struct } from "effect"
import { McpSchema, McpServer } from "effect/ai"
import { Forbidden } from "../Policy.ts"
import * as ToolCall from "../ToolCall.ts"
import { ToolRefusal, truncate } from "../ToolFailure.ts"
import { Access, authorize, type Item, narrows, OnRefusal } from "./Access.ts"
import { record } from "./json.ts"
import { goesInRounds, RESOURCE_ASKS_CODE, Unsupported } from "./rounds.ts"

/**
 * Fail a resource's `content` with this to answer with the not-found error of the
 * client's revision.
 */
export class ResourceNotFound extends Data.TaggedError("ResourceNotFound") {}

const LEGACY_NOT_FOUND_CODE = -32002
/** From the range that MCP leaves to servers. */
const FORBIDDEN_CODE = -32003

export const notFound = (uri: string, protocolVersion: string): McpSchema.McpErrorBase =>
  new McpSchema.McpErrorBase({
    code:
      protocolVersion >= "2026-07-28" ? McpSchema.INVALID_PARAMS_ERROR_CODE : LEGACY_NOT_FOUND_CODE,
    message: `Resource '${truncate(uri)}' not found`,
    data: { uri }
  })

const scrub = Effect.fnUntraced(function* (
  error: unknown,
  method: McpServer.MiddlewareMethod,
  target: string
): Effect.fn.Return<McpSchema.McpErrorBase, never, McpSchema.McpRequestContext> {
  if (error instanceof ResourceNotFound) {
    const { protocolVersion } = yield* McpSchema.McpRequestContext
    if (method === "resources/read") return notFound(target, protocolVersion)
    // Here the target is a prompt or a template, which does exist.
    const message = `Nothing was found for these arguments of '${truncate(target)}'`
    return new McpSchema.InvalidParams({ message })
  }
  if (error instanceof Forbidden) {
    const { message, scopes } = error
    yield* OnRefusal.useSync((tell) => tell(error))
    return new McpSchema.McpErrorBase({ code: FORBIDDEN_CODE, message, data: { scopes } })
  }
  if (error instanceof Unsupported) return error.toProtocolError()
  if (error instanceof McpSchema.InputRequired && method === "resources/read") {
    // By way of JSON, since Effect drops `data` that holds an `undefined`.
    const data = JSON.parse(JSON.stringify(Struct.pick(error, ["inputRequests", "requestState"])))
    if (goesInRounds(yield* McpSchema.McpRequestContext))
      return new McpSchema.McpErrorBase({ code: RESOURCE_ASKS_CODE, message: "", data })
  }
  if (error instanceof ToolRefusal || error instanceof McpSchema.InvalidParams) {
    return new McpSchema.InvalidParams({ message: error.message })
  }
  yield* ToolCall.report(Cause.fail(error), `${method} ${truncate(target)}`)
  return new McpSchema.InternalError({ message: "Internal error" })
})

/**
 * Effect sends the text of any failure in a resource, prompt or completion to the client. This
 * lets through only what is meant for it, and logs the rest. Effect passes on any MCP error,
 * although its types name only two, and it provides the services of the registration.
 */
export const scrubFailures = <A>(
  effect: Effect.Effect<A, unknown, unknown>,
  method: McpServer.MiddlewareMethod,
  target: string
): Effect.Effect<A> =>
  Effect.catch(effect, (error) => Effect.flip(scrub(error, method, target))) as Effect.Effect<A>

type Request = McpServer.MiddlewareOptions

const kindOf = ({ method, payload }: Request): Item["kind"] => {
  if (method === "completion/complete") {
    return record(record(payload)["reference"])["type"] === "prompt" ? "prompt" : "resource"
  }
  if (method.startsWith("tools/")) return "tool"
  if (method.startsWith("prompts/")) return "prompt"
  return method.startsWith("skills/") || method.includes("directory") ? "skill" : "resource"
}

/** An item that an extension registered. A tool from a tool source counts as one that writes. */
const foreignItem = (server: McpServer.McpServer["Service"], request: Request): Item => {
  const { target: name } = request
  const kind = kindOf(request)
  if (kind !== "tool") return { kind, name }
  const found = server.tools.find(({ tool }) => tool.name === name)
  return ToolCall.itemOf({ name, annotations: found?.annotations ?? Context.empty() })
}

/**
 * Middleware for what extensions register with Effect directly, such as skills and toolkits. They
 * get the default scopes and the hook, and their failures are scrubbed.
 */
export const guardExtensions = McpServer.middleware(
  Effect.gen(function* () {
    const access = yield* Access
    const server = yield* McpServer.McpServer
    return (effect, request) => {
      const { method, payload, target } = request
      if (access.registered.has(`${kindOf(request)} ${target}`)) return effect
      if (method.endsWith("/list")) return scrubFailures(effect, method, target)
      const item = foreignItem(server, request)
      const action = method === "completion/complete" ? "complete" : "call"
      const input = record(payload)["arguments"] ?? payload
      const guarded = access.guard(item, { action, input }, () => effect)
      // A URI does not say whose template will answer, so `hide` has let it pass.
      const seen = Effect.flatMap(access.sees(item), (isSeen) =>
        isSeen ? guarded : Effect.fail(new ResourceNotFound())
      )
      return scrubFailures(method === "resources/read" ? seen : guarded, method, target)
    }
  })
).layer

/**
 * Hides items from lists and calls. Build it after the registrations: it then runs outside all
 * other middleware, and is left out where nothing can be hidden, so that calls do not pay for it.
 */
export const hide = (options: { readonly isNarrowedByUrl?: boolean | undefined }) =>
  Layer.unwrap(
    Effect.gen(function* () {
      const { registered, sees, settings } = yield* Access
      const server = yield* McpServer.McpServer
      const canHide =
        options.isNarrowedByUrl ||
        settings.hidesForbidden ||
        narrows(settings.choice) ||
        [...registered.values()].some(({ visible }) => visible)
      if (!canHide) return Layer.empty
      return McpServer.visibility((request) => {
        const item = registered.get(`${kindOf(request)} ${request.target}`)
        if (item) return sees(item)
        if (request.method === "resources/read") return Effect.succeed(true)
        return sees(foreignItem(server, request))
      }).layerGlobal
    })
  )

/** Suggests values for what the user has typed so far. */
export type Complete<R> = (input: string) => Effect.Effect<ReadonlyArray<string>, unknown, R>

type Arguments = Readonly<Record<string, string>>

export interface Completable {
  readonly item: Item
  /** The prompt's name, or the URI template. */
  readonly target: string
  /** All of its arguments: Effect answers one that has no completion with an error. */
  readonly names: ReadonlyArray<string>
  readonly completion: Readonly<Partial<Record<string, Complete<unknown>>>> | undefined
  /** Fails unless the arguments are complete and valid. */
  readonly decode: (args: Arguments) => Effect.Effect<unknown, unknown, unknown>
}

/** The specification's limit for one reply. */
const MAX_VALUES = 100

/** A suggestion must not give away what `authorize` would refuse, such as another user's id. */
const suggest = Effect.fnUntraced(function* (
  { completion = {}, decode, item }: Completable,
  name: string,
  typed: string,
  others: Arguments | undefined
): Effect.fn.Return<McpSchema.CompleteResult, unknown, unknown> {
  const complete = Object.hasOwn(completion, name) ? completion[name] : undefined
  const all = complete ? yield* complete(typed) : []
  const values: Array<string> = []
  for (const value of all) {
    if (values.length > MAX_VALUES) break
    const args = { ...others, [name]: value }
    const isAllowed =
      item.authorize === undefined ||
      (yield* Effect.isSuccess(Effect.flatMap(decode(args), (it) => authorize(item, it))))
    if (isAllowed) values.push(value)
  }
  return {
    completion: {
      values: values.slice(0, MAX_VALUES),
      ...(item.authorize === undefined && { total: all.length }),
      hasMore: values.length > MAX_VALUES
    }
  }
})

/** The completions of a prompt or a template, as Effect registers them. */
export const completions = (access: Access["Service"], completable: Completable) =>
  Object.fromEntries(
    completable.names.map((name) => [
      name,
      (typed: string, context?: { readonly arguments?: Arguments | undefined }) => {
        const input = { ...context?.arguments, [name]: typed }
        const guarded = access.guard(completable.item, { action: "complete", input }, () =>
          suggest(completable, name, typed, context?.arguments)
        )
        return scrubFailures(guarded, "completion/complete", completable.target)
      }
    ])
  )
