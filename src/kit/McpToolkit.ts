import { type Cause, Context, Effect, Layer, Option, Predicate, type Schema } from "effect"
import { McpApps, McpSchema, McpServer, Tool } from "effect/ai"
import * as Access from "./internal/Access.ts"
import { type Icon, withIcons } from "./internal/clientHints.ts"
import { addQuietly, isMiddlewareKey, refuseRepeats } from "./internal/effectCore.ts"
import { FIELDS_META_KEY } from "./internal/encoding.ts"
import { parseJson, record } from "./internal/json.ts"
import {
  deferred,
  FitResults,
  type Outline,
  returnsContent,
  type ServedTool,
  Unlisted,
  wholeSchemas
} from "./internal/presentation.ts"
import { goesInRounds, Unsupported } from "./internal/rounds.ts"
import { ABRIDGED_KEY, isDeferred, prebuiltSchemas } from "./internal/seams.ts"
import type * as Policy from "./Policy.ts"
import * as ToolCall from "./ToolCall.ts"
import { undoClientQuirks } from "./ToolInputSchema.ts"
import * as ToolJsonSchema from "./ToolJsonSchema.ts"

export { type Handler, Listing, Scopes, Toolsets } from "./ToolCall.ts"

/** Images that a client may show beside a tool: `.annotate(McpToolkit.Icons, [{ src: url }])`. */
export const Icons = Context.Reference<ReadonlyArray<Icon>>("kit/Icons", { defaultValue: () => [] })

/** Not plain `void`: `Effect<void>` accepts any value, which a tool without `success` would drop. */
type Result<T> = [Tool.Success<T>] extends [void]
  ? void | { readonly "Declare `success` in Tool.make": never }
  : Tool.Success<T>

type Declared<T> = Tool.Failure<T> | McpSchema.InvalidParams | Policy.Forbidden

type Rules<T, RVisible, RAuthorize> = Omit<
  Policy.Rules<Tool.Parameters<T>, RVisible, RAuthorize>,
  "scopes"
>

/** TypeScript prints this as the expected type, when a handler can fail with anything else. */
type Undeclared<T extends Tool.Any, E> = [E] extends [Declared<T>]
  ? unknown
  : [
      `The tool ${T["name"]} does not declare this error. Add it to \`failure\`, or use Effect.orDie:`,
      Exclude<E, Declared<T>>
    ]

/**
 * Pairs a tool with the function that answers it. The function may use any service of the server,
 * and may fail with what the tool declares in `failure`. The optional rules say who may see and
 * call the tool.
 *
 * @example
 * const Greet = Tool.make("greet", {
 *   description: "Greet someone.",
 *   parameters: Schema.Struct({ name: Schema.String }),
 *   success: Schema.String
 * })
 *
 * export const greet = McpToolkit.handler(Greet, ({ name }) => Effect.succeed(`Hello, ${name}.`))
 *
 * @example
 * export const closeTicket = McpToolkit.handler(CloseTicket, ({ id }) => close(id), {
 *   authorize: ({ id }, caller) => Effect.map(ownerOf(id), (owner) => owner === caller.id)
 * })
 */
export function handler<
  T extends Tool.Any,
  A extends Result<T>,
  E extends Declared<T> = never,
  R = never,
  RVisible = never,
  RAuthorize = never
>(
  tool: T,
  handle: (parameters: Tool.Parameters<T>) => Effect.Effect<A, E, R>,
  rules?: Rules<T, RVisible, RAuthorize>
): ToolCall.Handler<T, R | RAuthorize | Policy.BeforeHook<RVisible> | Tool.SchemaServices<T>>
/** Never chosen: it is here so that a mistake gets a short message. */
export function handler<T extends Tool.Any, A extends Result<T>, E = never>(
  this: Undeclared<T, E>,
  tool: T,
  handle: (parameters: Tool.Parameters<T>) => Effect.Effect<A, E, unknown>,
  rules?: Rules<T, unknown, unknown>
): ToolCall.Handler<T>
export function handler(
  tool: Tool.Any,
  handle: ToolCall.Handler["handle"],
  rules?: object
): ToolCall.Handler {
  return { ...rules, tool, handle }
}

/** `Tool.make`: the kit serves any union of structs as one flat object, and decodes against the union. */
export const unionTool: typeof Tool.make = Tool.make

/** `handler`, for a tool whose parameters are a union: it receives the member that matched. */
export const unionHandler: typeof handler = handler

const metaOf = ({ item, scopes, tool }: ToolCall.ToolCall): McpSchema.Tool["_meta"] => {
  const own = Context.getOrUndefined(tool.annotations, Tool.Meta)
  const ui = Context.getOrUndefined(tool.annotations, McpApps.ToolUi)
  const added = {
    ...Access.scopesMeta(item, scopes),
    ...(tool.annotations.mapUnsafe.has(ToolCall.Listing.key) && { [ABRIDGED_KEY]: true }),
    ...(ui && { ui: { ...record(own?.["ui"]), ...ui } })
  }
  return Object.keys(added).length === 0 ? own : { ...own, ...added }
}

const outline = (call: ToolCall.ToolCall): Outline => {
  const { tool } = call
  const title = Context.getOrUndefined(tool.annotations, Tool.Title)
  const readOnlyHint = Context.get(tool.annotations, Tool.Readonly)
  return {
    name: tool.name,
    title,
    ...withIcons({ icons: Context.get(tool.annotations, Icons) }),
    description: Tool.getDescription(tool),
    annotations: {
      ...(title !== undefined && { title }),
      readOnlyHint,
      destructiveHint: Context.getOrUndefined(tool.annotations, Tool.Destructive) ?? !readOnlyHint,
      idempotentHint: Context.get(tool.annotations, Tool.Idempotent),
      openWorldHint: Context.get(tool.annotations, Tool.OpenWorld)
    },
    _meta: metaOf(call)
  }
}

const outputSchemaOf = (tool: Tool.Any) => {
  const prebuilt = prebuiltSchemas(tool)
  if (prebuilt) return prebuilt.output
  return returnsContent(tool) ? undefined : ToolJsonSchema.output(tool.successSchema)
}

/** A tool as `tools/list` shows it. */
export const describe = (call: ToolCall.ToolCall): McpSchema.Tool => {
  const { tool } = call
  const { list } = Context.get(tool.annotations, ToolCall.Listing)
  const { description, inputSchema } = list(tool, call.inputSchema)
  const fields = {
    ...outline(call),
    description,
    inputSchema: inputSchema as McpSchema.ToolJson,
    outputSchema: outputSchemaOf(tool)
  }
  // The build has seen that a deferred tool is plain, and the check would be a tenth of the start.
  const listed: McpSchema.Tool = isDeferred(tool)
    ? Object.assign(Object.create(McpSchema.Tool.prototype), fields)
    : new McpSchema.Tool(fields)
  if (inputSchema !== call.inputSchema) wholeSchemas.set(listed.inputSchema, call.inputSchema)
  return listed
}

/**
 * Where structured content is missing, Gemini CLI parses the text to make some, and then fails
 * unless that is an object. So whatever would parse is sent as `{ result }`.
 */
const structured = (json: unknown): Pick<McpSchema.CallToolResult, "structuredContent"> => {
  if (Predicate.isString(json) && Option.isNone(parseJson(json))) return {}
  return { structuredContent: (Predicate.isObject(json) ? json : { result: json }) as Schema.Json }
}

/** The same for content that a handler built, whose first block is the one that Gemini parses. */
const withStructured = (result: McpSchema.CallToolResult): McpSchema.CallToolResult => {
  const { content, isError, structuredContent } = result
  const [first] = content
  if (first?.type !== "text" || isError || structuredContent !== undefined) return result
  if (!Option.exists(parseJson(first.text), (json) => !Predicate.isObject(json))) return result
  // Claude Code shows its model only the structured form, which would lose the other blocks.
  return new McpSchema.CallToolResult(
    content.length === 1
      ? { ...result, ...structured(first.text) }
      : { ...result, content: [{ type: "text", text: "Result:" }, ...content] }
  )
}

/** Some clients read only the text and others only the structured form, so each is complete. */
const successResult = ({ json, value }: ToolCall.Success): McpSchema.CallToolResult => {
  if (value instanceof McpSchema.CallToolResult) return withStructured(value)
  if (json === undefined) return new McpSchema.CallToolResult({ isError: false, content: [] })
  return new McpSchema.CallToolResult({
    isError: false,
    content: [{ type: "text", text: Predicate.isString(json) ? json : JSON.stringify(json) }],
    ...structured(json)
  })
}

const errorResult = (text: string, info: McpSchema.ToolErrorInfo, fields?: Schema.JsonObject) =>
  Effect.succeed(
    new McpSchema.CallToolResult({
      isError: true,
      content: [{ type: "text", text }],
      _meta: { [McpSchema.TOOL_ERROR_META_KEY]: info, ...(fields && { [FIELDS_META_KEY]: fields }) }
    })
  )

/** Before 2026-07-28 the protocol has no error for this, and the model is told instead. */
const unsupportedResult = (error: Unsupported) =>
  Effect.flatMap(Effect.serviceOption(McpSchema.McpRequestContext), (request) =>
    Option.exists(request, goesInRounds)
      ? // Effect passes on any MCP error, although its types name only two.
        Effect.fail(error.toProtocolError() as McpSchema.InvalidParams)
      : errorResult(error.message, { kind: "failure", tag: error._tag })
  )

const failureResult = (
  failure: ToolCall.Failure
): Effect.Effect<McpSchema.CallToolResult | McpSchema.InputRequired, McpSchema.InvalidParams> => {
  switch (failure._tag) {
    case "InvalidParams":
      // Effect picks the form that the client's revision expects.
      return Effect.fail(failure)
    case "UnknownTool":
      return errorResult(failure.message, { kind: "failure", tag: failure._tag })
    case "Forbidden":
      return Effect.andThen(
        Access.OnRefusal.useSync((tell) => tell(failure)),
        errorResult(failure.message, { kind: "failure", tag: failure._tag })
      )
    case "Failed":
      if (failure.error instanceof McpSchema.InputRequired) return Effect.succeed(failure.error)
      if (failure.error instanceof Unsupported) return unsupportedResult(failure.error)
      return errorResult(
        failure.message,
        {
          kind: "failure",
          ...(failure.tag && { tag: failure.tag })
        },
        failure.fields
      )
    case "Internal":
      return errorResult(failure.message, { kind: "internal" })
  }
}

/** The outcome of `ToolCall.run` as an MCP client receives it. */
export const toResult = <R>(
  outcome: Effect.Effect<ToolCall.Success, ToolCall.Failure, R>
): Effect.Effect<McpSchema.CallToolResult | McpSchema.InputRequired, McpSchema.InvalidParams, R> =>
  outcome.pipe(Effect.map(successResult), Effect.catch(failureResult))

const serve = (call: ToolCall.ToolCall): ServedTool => ({
  describe: (inputSchema = call.inputSchema) => describe({ ...call, inputSchema }),
  handle: (input) => toResult(call.runAdmitted(undoClientQuirks(input, call.exactSchema)))
})

/** The services that a tool's handler uses. */
export type Requirements<H> = H extends ToolCall.Handler<Tool.Any, infer R> ? R : never

/** Registers a tool index. Every tool refuses unknown keys, unless annotated `Tool.Strict, false`. */
export const layer = <Tools extends Readonly<Record<string, ToolCall.Handler>>>(
  tools: Tools,
  options?: {
    /** Every request has the services already, which saves merging them into each call. */
    readonly areServicesAmbient?: boolean
  }
): Layer.Layer<
  never,
  Cause.IllegalArgumentError,
  McpServer.McpServer | Requirements<Tools[keyof Tools]>
> =>
  Layer.effectDiscard(
    Effect.gen(function* () {
      const server = yield* McpServer.McpServer
      const context = yield* Effect.context<never>()
      const services = options?.areServicesAmbient
        ? Context.makeUnsafe(
            new Map([...context.mapUnsafe].filter(([key]) => isMiddlewareKey(key)))
          )
        : context
      const { registered } = yield* Access.current
      const fitResults = yield* FitResults
      const unlisted = yield* Unlisted
      const all = yield* ToolCall.checkAll(tools)
      const names = [...server.tools, ...all].map(({ tool }) => tool.name)
      yield* refuseRepeats("tool", names)
      for (const { item, tool } of all) registered.set(`tool ${tool.name}`, item)
      const entryOf = ({ make }: ToolCall.Checked) => {
        const call = make()
        const served = fitResults(serve(call), call)
        return {
          tool: unlisted ? deferred(call, outline(call), served.describe) : served.describe(),
          annotations: call.tool.annotations,
          services,
          // The transport provides the Caller with each request.
          handle: served.handle as (input: unknown) => Effect.Effect<McpSchema.CallToolResult>
        }
      }
      const isListed = ({ tool }: ToolCall.Checked) => !unlisted?.has(tool)
      addQuietly(server, all.filter(isListed).map(entryOf))
      unlisted?.postpone(() => addQuietly(server, all.filter((it) => !isListed(it)).map(entryOf)))
      if (all.length > 0) yield* server.notifications["notifications/tools/list_changed"]({})
    })
  )
