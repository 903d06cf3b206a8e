/** Cuts long results into pages for MCP clients, and lets a caller ask for only some fields. */
import { Config, Context, Effect, Layer, Option, Predicate, Schema, Struct } from "effect"
import { McpApps, McpSchema } from "effect/ai"
import * as Access from "../internal/Access.ts"
import { record } from "../internal/json.ts"
import { FitResults, returnsContent, type ServedTool } from "../internal/presentation.ts"
import { RESULT_KEY } from "../internal/seams.ts"
import { InvalidSetting } from "../internal/settings.ts"
import type * as Server from "../Server.ts"
import { Listing, type ToolCall } from "../ToolCall.ts"
import { truncate } from "../ToolFailure.ts"
import { undoClientQuirks } from "../ToolInputSchema.ts"
import * as ToolJsonSchema from "../ToolJsonSchema.ts"
import { FieldPaths } from "./fields.ts"
import { fit } from "./fit.ts"
import { allowingPages } from "./outputSchema.ts"
import { READ_MORE } from "./Page.ts"
import { PageStore } from "./PageStore.ts"

/**
 * The most characters in one page of this tool's results, in place of `MCP_RESULT_LIMIT`. With
 * `Infinity` they stay whole.
 *
 * @example
 * Tool.make("read_log", { ... }).annotate(Paging.Limit, 10_000)
 */
export class Limit extends Context.Service<Limit, number>()("kit/Paging/Limit") {}

/**
 * Whether a tool that builds its own content takes `fields`. Unless you say otherwise, the
 * read-only ones do, and so do all imported read tools.
 *
 * @example
 * Tool.make("take_screenshot", { ... }).annotate(Paging.Fields, false)
 */
export class Fields extends Context.Service<Fields, boolean>()("kit/Paging/Fields") {}

const SETTING = "MCP_RESULT_LIMIT"
const DEFAULT_LIMIT = 30_000
/** Below this, the notice leaves no room for the result. */
const MIN_LIMIT = 500

const loadLimit = Effect.gen(function* () {
  const text = (yield* Effect.orDie(Config.withDefault(Config.String(SETTING), ""))).trim()
  const limit = text === "" ? DEFAULT_LIMIT : Number(text.replace(/[,_](?=\d{3})/g, ""))
  if (Number.isInteger(limit) && limit >= MIN_LIMIT) return limit
  const why = `it must be a number of characters, ${MIN_LIMIT} or more, but is "${truncate(text)}".`
  return yield* InvalidSetting.of(SETTING, why)
})

/** What the tool calls the parameter, if it has one. An API may have a `fields` of its own. */
const fieldsKeyOf = ({ inputSchema, item, tool }: ToolCall): string | undefined =>
  returnsContent(tool) && Context.getOrElse(tool.annotations, Fields, () => item.isReadOnly)
    ? ["fields", "result_fields"].find((key) => !(key in record(inputSchema["properties"])))
    : undefined

const decodeFields = Schema.decodeUnknownOption(Schema.NullishOr(Schema.ArrayEnsure(Schema.String)))

const make = Effect.gen(function* () {
  const store = yield* PageStore
  const defaultLimit = yield* loadLimit
  const { registered } = yield* Access.current
  const fieldsSchema = ToolJsonSchema.fromSchema(FieldPaths, { strict: true })

  return (served: ServedTool, call: ToolCall): ServedTool => {
    const { scopes, tool } = call
    if (tool.name === READ_MORE) return served
    const limit = Math.max(
      Context.getOrElse(tool.annotations, Limit, () => defaultLimit),
      MIN_LIMIT
    )

    const describe = () => {
      const { inputSchema } = call
      const key = !Context.get(tool.annotations, Listing).hidesFields && fieldsKeyOf(call)
      const properties = key && { ...record(inputSchema["properties"]), [key]: fieldsSchema }
      const described = served.describe(properties ? { ...inputSchema, properties } : inputSchema)
      if (described.outputSchema === undefined || limit === Infinity) return described
      const outputSchema = allowingPages(described.outputSchema) as typeof described.outputSchema
      return new McpSchema.Tool({ ...described, outputSchema })
    }

    const handle: ServedTool["handle"] = Effect.fnUntraced(function* (input) {
      const request = yield* Effect.serviceOption(McpSchema.McpRequestContext)
      if (Option.getOrUndefined(request)?.requestMetadata?.[RESULT_KEY] === "whole") {
        return yield* served.handle(input)
      }
      const key = fieldsKeyOf(call)
      const given = key && record(input)[key]
      const fields =
        given === undefined ? Option.some([]) : decodeFields(undoClientQuirks(given, fieldsSchema))
      if (Option.isNone(fields)) {
        const message = `Invalid arguments.\n${key}: Expected a list of paths, such as ["items.name"]`
        return yield* new McpSchema.InvalidParams({ message })
      }
      const result = yield* served.handle(
        key && Predicate.isObject(input) ? Struct.omit(input, [key]) : input
      )
      if (!(result instanceof McpSchema.CallToolResult)) return result
      // A view would show a first page as if it were all.
      const isForView =
        Context.getOrUndefined(tool.annotations, McpApps.ToolUi) !== undefined &&
        Option.exists(request, ({ clientCapabilities }) => McpApps.isSupported(clientCapabilities))
      return yield* fit(result, {
        store,
        // Nothing may be cut that no tool could give later.
        limit: !isForView && registered.has(`tool ${READ_MORE}`) ? limit : Infinity,
        fields: fields.value ?? [],
        scopes,
        describe: served.describe,
        isOwnContent: returnsContent(tool)
      })
    })

    return { describe, handle }
  }
})

/** For src/extensions/index.ts. It needs the service `PageStore` and the tool `readMore`. */
export const extension = (): Server.Extension<PageStore> => ({
  layer: Layer.effect(FitResults, make)
})
