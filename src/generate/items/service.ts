import { render } from "../templates.ts"
import type { Item } from "./Item.ts"
import { freeName, type Spellings } from "./names.ts"

/** What a service's file, its test and the tools that use it import, or get from the language. */
const TAKEN = [
  ["Context", "Effect", "Layer", "Schema", "Tool", "Format", "McpToolkit", "Server", "ToolRefusal"],
  ["Array", "Error", "Infinity", "NaN", "Object", "Promise", "ReadonlyArray"]
].flat()

export const serviceItem = (name: Spellings): Item => {
  const data = { className: freeName(name.pascal, "Service", TAKEN), file: name.kebab }
  return {
    kind: "service",
    name: name.snake,
    exportName: data.className,
    source: render("items/service.ts.hbs", data),
    test: render("items/service.test.ts.hbs", data)
  }
}
