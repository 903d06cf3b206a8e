/** The source file of a tool, whoever supplies its schemas and its handler. */
import { Codegen } from "effect"
import type { Code } from "../../schema/print.ts"
import {
  type Imports,
  indentRest,
  mergeImports,
  printImports,
  printValue,
  TAKEN_NAMES
} from "../../schema/source.ts"
import { render } from "../templates.ts"
import type { Item } from "./Item.ts"
import { freeName, spell } from "./names.ts"

export interface Hints {
  readonly readOnly?: boolean | undefined
  readonly destructive?: boolean | undefined
  readonly idempotent?: boolean | undefined
  readonly openWorld?: boolean | undefined
}

export interface ToolSource {
  /** As served, in snake_case. */
  readonly name: string
  readonly description: string
  readonly title?: string | undefined
  readonly parameters?: Code | undefined
  readonly success: Code
  /** One that is left out is not annotated. */
  readonly hints: Hints
  readonly scopes?: ReadonlyArray<string> | undefined
  readonly toolsets?: ReadonlyArray<string> | undefined
  /** Lists the tool in few tokens. The project must have the openapi feature. */
  readonly listing?: "compact" | "compactWithoutFields" | undefined
  /** Its calls are tasks. The project must have the tasks feature. */
  readonly isTask?: boolean | undefined
  /** Its handler returns a stream. The project must have the streams feature. */
  readonly isStream?: boolean | undefined
  /** Statements that come before the tool. */
  readonly declarations?: string | undefined
  /** What the declarations and the handler need. */
  readonly imports?: Imports | undefined
  /** The parameter and the statements of a generator function. */
  readonly handler: { readonly input: string; readonly body: string }
  readonly test: string
}

export const toolItem = (tool: ToolSource): Item => {
  const { declarations = "", handler, hints, parameters, scopes = [], success } = tool
  const module = tool.isTask ? "McpTask" : tool.isStream ? "ToolStream" : "McpToolkit"
  const usesToolkit = module === "McpToolkit" || scopes.length > 0 || Boolean(tool.toolsets?.length)
  const imports = mergeImports(
    { effect: ["Effect"], "effect/ai": ["Tool"], "#kit": ["ToolRefusal"] },
    usesToolkit ? { "#kit": ["McpToolkit"] } : {},
    tool.isTask ? { "#kit/tasks": ["McpTask"] } : {},
    tool.isStream ? { effect: ["Stream"], "#kit/streams": ["ToolStream"] } : {},
    tool.listing ? { "#kit/openapi": [tool.listing] } : {},
    ...[parameters, success, tool].map((part) => part?.imports ?? {})
  )
  const declared = declarations.match(/(?<=^(?:export )?(?:const|class|function) )[\w$]+/gm) ?? []
  const taken = [...Object.values(imports).flat(), ...declared, ...TAKEN_NAMES]
  const { camel, pascal } = spell(tool.name)
  const exportName = freeName(camel, "_", taken)
  const annotations = Object.entries({
    "Tool.Title": tool.title,
    "Tool.Readonly": hints.readOnly,
    "Tool.Destructive": hints.destructive,
    "Tool.Idempotent": hints.idempotent,
    "Tool.OpenWorld": hints.openWorld,
    "McpToolkit.Scopes": scopes.length > 0 ? scopes : undefined,
    "McpToolkit.Toolsets": tool.toolsets?.length ? tool.toolsets : undefined
  }).flatMap(([key, value]) =>
    value === undefined ? [] : `.annotate(${key}, ${printValue(value)})`
  )
  if (tool.listing) annotations.push(`.annotate(McpToolkit.Listing, ${tool.listing})`)

  const source = render("items/tool.ts.hbs", {
    imports: printImports(imports),
    declarations,
    definition: freeName(pascal, "Tool", [...taken, exportName]),
    exportName,
    name: Codegen.literal(tool.name),
    description: Codegen.literal(tool.description),
    parameters: parameters && indentRest(parameters.code),
    success: indentRest(success.code),
    annotations: annotations.join(""),
    module,
    isStream: tool.isStream === true,
    input: handler.input,
    body: indentRest(indentRest(handler.body))
  })
  return { kind: "tool", name: tool.name, exportName, source, test: tool.test }
}
