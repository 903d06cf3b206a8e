import { TAKEN_NAMES } from "../../schema/source.ts"
import { render } from "../templates.ts"
import type { Item } from "./Item.ts"
import { freeName, type Spellings } from "./names.ts"

const TAKEN = [...TAKEN_NAMES, "Context", "Layer", "Server"]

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
