/** Lists a few tools that find and call the others, so that the list is small whatever they number. */
import { Config, Context, Effect, Layer, Option, Result } from "effect"
import { McpApps, type McpProtocol, McpSchema, McpServer, Tool } from "effect/ai"
import { HttpServerRequest } from "effect/http"
import * as Access from "../internal/Access.ts"
import { Unlisted } from "../internal/presentation.ts"
import { TOOL_LIST_KEY } from "../internal/seams.ts"
import { InvalidSetting } from "../internal/settings.ts"
import * as StrictInput from "../internal/StrictInput.ts"
import * as McpToolkit from "../McpToolkit.ts"
import type * as Server from "../Server.ts"
import { truncate } from "../ToolFailure.ts"
import { undoClientQuirks } from "../ToolInputSchema.ts"
import * as ToolJsonSchema from "../ToolJsonSchema.ts"
import { CALL_READ, CALL_WRITE, type Core, isForModel, isOwn, isReadOnly } from "./registry.ts"
import * as tools from "./tools.ts"

/** The options of `extension`. */
export interface Options {
  /** Tools that stay in the list, because most conversations need them. */
  readonly pinned?: ReadonlyArray<McpToolkit.Handler> | undefined
}

type Mode = "search" | "full"

const SETTING = "MCP_TOOL_LIST"

const DefaultMode = Context.Reference<Mode>("kit/ToolSearch/DefaultMode", {
  defaultValue: () => "search"
})

/** A blank value chooses nothing. */
const parseMode = (text: string): Result.Result<Mode | undefined, string> => {
  const word = text.trim().toLowerCase() || undefined
  return word === undefined || word === "search" || word === "full"
    ? Result.succeed(word)
    : Result.fail(`it must be search or full, but is "${truncate(text)}".`)
}

/** Registers the tools that are not listed. The first request that needs one of them runs it. */
const RegisterRest = Context.Reference<() => void>("kit/ToolSearch/RegisterRest", {
  defaultValue: () => () => {}
})

const hasApp = ({ annotations }: Tool.Any): boolean =>
  annotations.mapUnsafe.has(McpApps.ToolUi.key) ||
  Context.getOrUndefined(annotations, Tool.Meta)?.["ui"] !== undefined

const layerUnlisted = (pinned: ReadonlySet<string>) =>
  Layer.syncContext(() => {
    const waiting: Array<() => void> = []
    return Context.make(Unlisted, {
      has: (tool) => !pinned.has(tool.name) && !hasApp(tool),
      postpone: (register) => void waiting.push(register)
    }).pipe(Context.add(RegisterRest, () => waiting.splice(0).forEach((register) => register())))
  })

const layer = (pinned: ReadonlySet<string>) =>
  Layer.unwrap(
    Effect.gen(function* () {
      const text = yield* Effect.orDie(Config.withDefault(Config.String(SETTING), ""))
      const mode = yield* Effect.fromResult(
        Result.mapError(parseMode(text), (why) => InvalidSetting.of(SETTING, why))
      )
      const { registered } = yield* Access.current
      return Layer.mergeAll(
        McpToolkit.layer(tools.make((name) => registered.get(`tool ${name}`)?.toolsets ?? [])),
        Layer.succeed(DefaultMode, mode ?? "search"),
        mode === "full" ? Layer.empty : layerUnlisted(pinned)
      )
    })
  )

/** What this request asks for, in its `_meta` or with `?tools=` in its URL. */
const requestedMode = Effect.fnUntraced(function* (
  request: McpSchema.McpRequestContext["Service"]
) {
  if (request.requestMetadata?.[TOOL_LIST_KEY] === "full") return "full"
  const http = yield* Effect.serviceOption(HttpServerRequest.HttpServerRequest)
  const query = Option.getOrUndefined(http)?.url.split("?")[1]
  const mode = parseMode(new URLSearchParams(query).get("tools") ?? "")
  if (Result.isSuccess(mode)) return mode.success
  const message = `The parameter tools of the URL is not valid: ${mode.failure}`
  return yield* new McpSchema.InvalidParams({ message })
})

const withSearch = Effect.fnUntraced(function* (all: Core["tools"], pinned: ReadonlySet<string>) {
  const server = yield* McpServer.McpServer
  const defaultMode = yield* DefaultMode
  const registerRest = yield* RegisterRest
  const { registered } = yield* Access.current
  const schema = ToolJsonSchema.fromSchema(tools.InnerCall, { strict: true })
  const decode = StrictInput.decoder(tools.InnerCall, schema, { strict: true })

  // A host shows an MCP App only for a tool that is listed.
  const isListed = ({ _meta, name }: McpSchema.Tool) =>
    isOwn(name) || pinned.has(name) || _meta?.["ui"] !== undefined

  const list: typeof all.list = Effect.fnUntraced(function* (invocation) {
    const mode = (yield* requestedMode(invocation.requestContext)) ?? defaultMode
    if (mode === "full") registerRest()
    return (yield* all.list(invocation)).filter((tool) =>
      mode === "full" ? !isOwn(tool.name) : isListed(tool)
    )
  })

  // The inner call takes the outer one's place. Nested in it, it would wait for ever under a hook
  // that allows one call at a time, and would count twice against a quota.
  const call: typeof all.call = (...args) => {
    registerRest()
    const [outer, invocation] = args
    const { arguments: input, name } = outer as typeof McpSchema.CallTool.payloadSchema.Type
    if (name !== CALL_READ && name !== CALL_WRITE) return all.call(...args)
    return Effect.gen(function* () {
      const inner = Option.getOrUndefined(
        yield* Effect.option(decode(undoClientQuirks(input, schema)))
      )
      const isTarget = (tool: McpSchema.Tool) => tool.name === inner?.name
      // Only a tool source's tools need the list, which asks about every tool.
      const target =
        server.tools.find(({ tool }) => isTarget(tool))?.tool ??
        (yield* Effect.orElseSucceed(all.list(invocation), () => [])).find(isTarget)
      const isSound =
        registered.has(`tool ${name}`) &&
        target !== undefined &&
        !isOwn(target.name) &&
        isForModel(target) &&
        (name === CALL_WRITE || isReadOnly(target))
      if (!isSound) return yield* all.call(...args)
      return yield* Effect.catchIf(
        all.call({ ...outer, name: target.name, arguments: inner?.arguments ?? {} }, invocation),
        ({ _tag }) => _tag === "ToolNotFound",
        () => all.call(...args)
      )
    })
  }
  return { ...all, list, call }
})

/**
 * For src/extensions/index.ts.
 *
 * @example
 * export const search = ToolSearch.extension({ pinned: [getCurrentUser] })
 */
export const extension = ({ pinned = [] }: Options = {}): Server.Extension<never> => {
  // The notice of a paged result names the first, and that of an unfinished task the others.
  const names = new Set([
    "read_more",
    "wait_for_task",
    "cancel_task",
    ...pinned.map(({ tool }) => tool.name)
  ])
  return {
    layer: layer(names) as Layer.Layer<never, unknown>,
    adapt: (adapter): McpProtocol.ProtocolAdapter => ({
      ...adapter,
      installHandlers: (core: Core, ...rest) =>
        Effect.flatMap(withSearch(core.tools, names), (tools) =>
          adapter.installHandlers({ ...core, tools }, ...rest)
        )
    })
  }
}
