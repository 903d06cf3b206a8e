/** What `add-app` writes: the app, its view, their test, and a tool with sample data if it needs one. */
import { Codegen, Effect, type Schema } from "effect"
import { record } from "../../kit/internal/json.ts"
import * as Plan from "../../plan/Plan.ts"
import { VIEWS } from "../../project/source/ownedFiles.ts"
import { printValue } from "../../schema/source.ts"
import { parseSpecs } from "../../schema/spec.ts"
import type { UserError } from "../../UserError.ts"
import { render } from "../templates.ts"
import { type Item, itemPaths } from "./Item.ts"
import { freeName, type Spellings } from "./names.ts"
import { stubTool, type StubToolOptions } from "./stubTool.ts"
import { printParameters } from "./toolSchemas.ts"

/** The tool that a view shows, and what is known of it. */
export interface ShownTool {
  readonly exportName: string
  /** Valid arguments, with which the test calls it. */
  readonly input?: Schema.Json | undefined
  /** The part of the result to show, and its fields. Without them, the view shows all of it. */
  readonly shown?: { readonly value: string; readonly fields: ReadonlyArray<string> } | undefined
}

const SAMPLE_SPECS = ["items[].name", "items[].status", "items[].owner", "items[].hours:number"]
const SAMPLE = {
  items: [
    { name: "Write the tool's handler", status: "In progress", owner: "You", hours: 2 },
    { name: "Shape the view", status: "Planned", owner: "You", hours: 1.5 },
    { name: "Connect a client", status: "Planned", owner: "Your team", hours: 0.5 }
  ]
}

/** A tool that returns sample data, so that its view has something to show from the start. */
export const sampleTool = Effect.fnUntraced(function* (
  options: StubToolOptions
): Effect.fn.Return<ShownTool & { readonly item: Item }, UserError> {
  const output = options.output ?? { schema: yield* parseSpecs(SAMPLE_SPECS) }
  const item = yield* stubTool({
    ...options,
    output,
    returnsSample: options.output ? true : SAMPLE
  })
  const { root } = yield* printParameters(options.input, [])
  const shown = options.output
    ? { value: "result", fields: Object.keys(record(output.schema["properties"])) }
    : { value: "result.items", fields: Object.keys(SAMPLE.items[0] ?? {}) }
  return { item, exportName: item.exportName, input: root ? root.sample() : {}, shown }
})

export interface AppOptions {
  readonly name: Spellings
  readonly description: string | undefined
  readonly tool: ShownTool
  readonly react: boolean
}

export const appItem = ({ description, name, react, tool }: AppOptions): Item => {
  const extension = react ? "tsx" : "ts"
  const exportName = freeName(name.camel, "App", ["tools", "view"])
  const { value = "result", fields: keys } = tool.shown ?? {}
  const fields = keys !== undefined && printValue(keys)
  const data = {
    exportName,
    imported: exportName === "app" ? exportName : `${exportName} as app`,
    file: itemPaths("app", name.snake).source,
    name: Codegen.literal(name.snake),
    description: Codegen.literal(description ?? name.sentence),
    specifier: Codegen.literal(`view:../views/${name.kebab}.${extension}`),
    tool: tool.exportName,
    input: tool.input !== undefined && printValue(tool.input),
    value,
    fields,
    attributes: `value={${value}}${fields ? ` fields={${fields}}` : ""}`
  }
  const view = render(`items/view.${extension}.hbs`, data)
  return {
    kind: "app",
    name: name.snake,
    exportName,
    source: render("items/app.ts.hbs", data),
    test: render("items/app.test.ts.hbs", data),
    assets: [Plan.write(`${VIEWS}/${name.kebab}.${extension}`, view, { track: "generated" })]
  }
}
