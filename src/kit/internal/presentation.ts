/** Where the features that save the model's context change how a tool is served over MCP. */
import { Context, Effect, Number as Num, type Schema, Struct } from "effect"
import { McpSchema, type Tool } from "effect/ai"
import type { Caller } from "../Policy.ts"
import type { ToolCall } from "../ToolCall.ts"
import type { Node } from "./json.ts"
import { isDeferred, prebuiltSchemas } from "./seams.ts"

/** A tool as an MCP client meets it. */
export interface ServedTool {
  /** As it is listed, with its own input schema unless another is given. */
  readonly describe: (inputSchema?: Node) => McpSchema.Tool
  readonly handle: (
    input: unknown
  ) => Effect.Effect<
    McpSchema.CallToolResult | McpSchema.InputRequired,
    McpSchema.InvalidParams,
    Caller
  >
}

/** With `success: McpSchema.CallToolResult`, a handler builds its own content, such as images. */
export const returnsContent = (tool: Tool.Any): boolean =>
  prebuiltSchemas(tool)?.returnsContent ??
  tool.successSchema === (McpSchema.CallToolResult as Schema.Top)

const textLength = ({ content }: McpSchema.CallToolResult): number =>
  Num.sumAll(content.map((block) => (block.type === "text" ? block.text.length : 0)))

/** Clients pass on 40,000 to 50,000 characters of a result, and drop the rest. */
const CLIENT_LIMIT = 40_000

const warnOfLongResult = ({ describe, handle }: ServedTool, { tool }: ToolCall): ServedTool => {
  let hasWarned = false
  const warn = (result: McpSchema.CallToolResult | McpSchema.InputRequired) => {
    if (hasWarned || !(result instanceof McpSchema.CallToolResult)) return Effect.void
    const length = textLength(result) || JSON.stringify(result.structuredContent ?? "").length
    if (length <= CLIENT_LIMIT) return Effect.void
    hasWarned = true
    return Effect.logWarning(
      `${tool.name} gave a result of ${length} characters, and clients cut one of over ${CLIENT_LIMIT}. To send it in pages, run: create-effect-mcp add-feature paging`
    )
  }
  return { describe, handle: (input) => Effect.tap(handle(input), warn) }
}

/** Decides what becomes of a long result. The paging feature replaces it. */
export const FitResults = Context.Reference<(served: ServedTool, call: ToolCall) => ServedTool>(
  "kit/FitResults",
  { defaultValue: () => warnOfLongResult }
)

/** The tools that the search feature leaves out of the list. The start spends no time on them. */
export interface Unlisted {
  readonly has: (tool: Tool.Any) => boolean
  /** Takes the function that registers them, to run it when a request first needs one. */
  readonly postpone: (register: () => void) => void
}

export const Unlisted = Context.Reference<Unlisted | undefined>("kit/Unlisted", {
  defaultValue: () => undefined
})

/** The whole input schema behind each that a `Listing` has shortened. */
export const wholeSchemas = new WeakMap<object, Node>()

/** What is known of a tool without building its JSON Schemas. */
export type Outline = Pick<
  McpSchema.Tool,
  "name" | "title" | "icons" | "description" | "annotations" | "_meta"
>

const outlines = new WeakMap<McpSchema.Tool, Outline>()

export const outlineOf = (tool: McpSchema.Tool): Outline => outlines.get(tool) ?? tool

const calls = new WeakMap<McpSchema.Tool, ToolCall>()

/** The whole input schema, or an empty one if the tool's code would have to run to make it. */
export const inputSchemaOf = (tool: McpSchema.Tool): Node => {
  const call = calls.get(tool)
  if (!call) return wholeSchemas.get(tool.inputSchema) ?? tool.inputSchema
  return isDeferred(call.tool) && !prebuiltSchemas(call.tool) ? {} : call.inputSchema
}

/** A description that calls `describe` when something first reads a part that needs the schemas. */
export const deferred = (
  call: ToolCall,
  outline: Outline,
  describe: () => McpSchema.Tool
): McpSchema.Tool => {
  let whole: McpSchema.Tool | undefined
  const later = (key: keyof McpSchema.Tool) => ({
    enumerable: true,
    get: () => (whole ??= describe())[key]
  })
  const tool: McpSchema.Tool = Object.create(McpSchema.Tool.prototype, {
    description: later("description"),
    inputSchema: later("inputSchema"),
    outputSchema: later("outputSchema")
  })
  outlines.set(tool, outline)
  calls.set(tool, call)
  return Object.assign(tool, Struct.omit(outline, ["description"]))
}
