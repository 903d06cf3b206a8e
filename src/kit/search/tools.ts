/** The four tools that stand in for all the others. */
import { Context, Effect, Schema } from "effect"
import { type McpSchema, McpServer, Tool } from "effect/ai"
import { callOf, outlineOf, wholeSchemas } from "../internal/presentation.ts"
import { isDeferred } from "../internal/seams.ts"
import * as McpToolkit from "../McpToolkit.ts"
import { ToolRefusal, truncate } from "../ToolFailure.ts"
import { summaryOf } from "./entries.ts"
import { InputWords, inputWordsOf } from "./inputs.ts"
import {
  CALL_READ,
  CALL_WRITE,
  DESCRIBE,
  findableTools,
  isOwn,
  isReadOnly,
  SEARCH
} from "./registry.ts"
import * as ToolIndex from "./ToolIndex.ts"

const DEFAULT_LIMIT = 10

const Name = Schema.String.annotate({ description: `A name that ${SEARCH} gave` })

/** Each tool that they reach checks its own scopes. */
const open = <T extends Tool.Any>(tool: { annotateMerge(context: Context.Context<never>): T }): T =>
  tool.annotateMerge(Context.make(McpToolkit.Scopes, []))

const SearchTools = Tool.make(SEARCH, {
  description: `Find this server's tools, which are not listed. Search before you conclude that something cannot be done, and try other words if nothing fits. Then use ${DESCRIBE}.`,
  parameters: Schema.Struct({
    query: Schema.String.annotate({
      description: 'One action and its object, such as "delete a comment". Empty lists the tools'
    }),
    limit: Schema.optionalKey(
      Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 100 })).annotate({
        description: "How many to give",
        default: DEFAULT_LIMIT
      })
    )
  }),
  success: Schema.Struct({
    tools: Schema.Array(
      Schema.Struct({ name: Schema.String, description: Schema.String, readOnly: Schema.Boolean })
    ),
    hint: Schema.optionalKey(Schema.String)
  })
})
  .annotate(Tool.Readonly, true)
  .annotate(Tool.OpenWorld, false)

const DescribeTool = Tool.make(DESCRIBE, {
  description: "Get a tool's whole description and its parameters. Do this before you call it.",
  parameters: Schema.Struct({ name: Name }),
  success: Schema.Unknown,
  failure: ToolRefusal
})
  .annotate(Tool.Readonly, true)
  .annotate(Tool.OpenWorld, false)

export const InnerCall = Schema.Struct({
  name: Name,
  arguments: Schema.optionalKey(
    Schema.Record(Schema.String, Schema.Unknown).annotate({
      description: `As ${DESCRIBE} shows them`
    })
  )
})

const CallReadTool = Tool.make(CALL_READ, {
  description: "Call a tool that is read-only. It refuses any other.",
  parameters: InnerCall,
  failure: ToolRefusal
}).annotate(Tool.Readonly, true)

const CallWriteTool = Tool.make(CALL_WRITE, {
  description: "Call a tool that is not read-only. It may change or delete data.",
  parameters: InnerCall,
  failure: ToolRefusal
})

/** A tool that the build has deferred is not loaded for this. */
const inputsOf = (tool: McpSchema.Tool): string => {
  const call = callOf(tool)
  if (!call) return inputWordsOf(wholeSchemas.get(tool.inputSchema) ?? tool.inputSchema)
  return isDeferred(call.tool)
    ? (Context.getOrUndefined(call.tool.annotations, InputWords) ?? "")
    : inputWordsOf(call.inputSchema)
}

/** The handlers of one server. Its index is built by the first search. */
export const make = (toolsetsOf: (name: string) => ReadonlyArray<string>) => {
  let indexed = new Set<McpSchema.Tool>()
  let search: ToolIndex.Search = () => []

  /** One index serves every caller, and what a caller cannot see is left out of their answer. */
  const find = Effect.fnUntraced(function* (query: string, visible: ReadonlyArray<McpSchema.Tool>) {
    if (!visible.every((tool) => indexed.has(tool))) {
      const registered = (yield* McpServer.McpServer).tools.map(({ tool }) => tool)
      indexed = new Set(new Map([...registered, ...visible].map((it) => [it.name, it])).values())
      search = ToolIndex.make(
        Array.from(indexed, (tool) => {
          const { description = "", name, title = "" } = outlineOf(tool)
          return {
            name,
            title,
            description,
            inputs: inputsOf(tool),
            toolsets: toolsetsOf(name),
            isReadOnly: isReadOnly(tool)
          }
        })
          .filter(({ name }) => !isOwn(name))
          .sort((a, b) => (a.name < b.name ? -1 : 1))
      )
    }
    const names = new Set(visible.map(({ name }) => name))
    return search(query).filter(({ name }) => names.has(name))
  })

  /** A hidden tool gets the same answer as one that does not exist. */
  const named = Effect.fnUntraced(function* (name: string) {
    if (isOwn(name))
      return yield* ToolRefusal.refuse(`${name} is listed.`, { hint: "Call it directly." })
    const visible = yield* findableTools
    const tool = visible.find((it) => it.name === name)
    if (tool) return tool
    const similar = (yield* find(name, visible)).slice(0, 3).map((it) => it.name)
    return yield* ToolRefusal.refuse(`There is no tool named ${JSON.stringify(truncate(name))}.`, {
      hint: similar.length > 0 ? `Similar tools: ${similar.join(", ")}.` : "",
      suggestedTool: SEARCH
    })
  })

  const searchTools = McpToolkit.handler(
    open(SearchTools),
    Effect.fnUntraced(function* ({ limit = DEFAULT_LIMIT, query }) {
      const visible = yield* findableTools
      const tools = (yield* find(query, visible)).slice(0, limit).map((entry) => ({
        name: entry.name,
        description: truncate(summaryOf(entry.description) || entry.title),
        readOnly: entry.isReadOnly
      }))
      if (tools.length > 0) return { tools }
      const hint = `None of the ${visible.length} tools has these words. Try others, or an empty query.`
      return { tools, hint }
    })
  )

  const describeTool = McpToolkit.handler(open(DescribeTool), ({ name }) =>
    Effect.map(named(name), (tool) => {
      const { annotations, description, inputSchema, outputSchema, title } = tool
      const callWith = isReadOnly(tool) ? CALL_READ : CALL_WRITE
      const whole = wholeSchemas.get(inputSchema)
      const described = {
        name,
        title,
        description: whole ? outlineOf(tool).description : description,
        callWith,
        inputSchema: whole ?? inputSchema,
        outputSchema,
        annotations
      }
      return JSON.parse(JSON.stringify(described))
    })
  )

  // A sound call is replaced by its inner call before it gets here, so these only say what is wrong.
  const refuse = ({ name }: typeof InnerCall.Type) =>
    Effect.flatMap(named(name), (tool) =>
      isReadOnly(tool)
        ? ToolRefusal.refuse(`${name} is not available now.`, { hint: "", suggestedTool: SEARCH })
        : ToolRefusal.refuse(`${name} is not read-only, so it was not called.`, {
            hint: "",
            suggestedTool: CALL_WRITE
          })
    )

  return {
    searchTools,
    describeTool,
    callReadTool: McpToolkit.handler(open(CallReadTool), refuse),
    callWriteTool: McpToolkit.handler(open(CallWriteTool), refuse)
  }
}
