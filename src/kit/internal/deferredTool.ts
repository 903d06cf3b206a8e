/** How the core knows a tool whose schemas the build of a large server has put off until their first use. */
import type { Tool } from "effect/ai"
import type { Node } from "./jsonSchemaNodes.ts"

/** The JSON Schemas of a tool's parameters and of its result. */
export interface Prebuilt {
  readonly input: Node
  readonly output?: Node | undefined
  /** Whether its `success` is `McpSchema.CallToolResult`. */
  readonly returnsContent: boolean
}

export const WHOLE = Symbol.for("kit/deferredTool")

/** By the tool itself, since a changed copy of it may have other schemas. */
export const prebuilt = new WeakMap<Tool.Any, string | Prebuilt>()

export const isDeferred = (tool: Tool.Any): boolean =>
  WHOLE in tool && !Object.hasOwn(tool, "parametersSchema")

export const prebuiltSchemas = (tool: Tool.Any): Prebuilt | undefined => {
  const found = prebuilt.get(tool)
  if (typeof found !== "string") return found
  const parsed: Prebuilt = JSON.parse(found)
  prebuilt.set(tool, parsed)
  return parsed
}
