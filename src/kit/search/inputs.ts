/** What a tool's parameters tell about it: "mute a member" may fit only a field of `update_member`. */
import { Context, Predicate } from "effect"
import { list, members, type Node, record } from "../internal/json.ts"

/** In a large server, the build annotates each tool with its `inputWordsOf`. */
export const InputWords = Context.Service<string>("kit/ToolSearch/InputWords")

/** The parameters, and the fields of a body. */
const LEVELS = 2
/** A longer list holds data, such as countries, and not things to do. */
const MAX_VALUES = 30
/** The start of a description says what the parameter is, and the rest how to write it. */
const MAX_DESCRIPTION = 100
const MAX_WORDS = 150

/** The words of the parameters' names and listed values, and then of their descriptions, each once. */
export const inputWordsOf = (root: Node): string => {
  const names: Array<string> = []
  const descriptions: Array<string> = []
  const visit = (schema: unknown, level: number): void => {
    for (const node of members(schema, root)) {
      const { description, items, properties } = node
      const values = list(node["enum"]).filter(Predicate.isString)
      if (values.length < MAX_VALUES) names.push(...values)
      if (Predicate.isString(description)) descriptions.push(description.slice(0, MAX_DESCRIPTION))
      if (level === LEVELS) continue
      if (items) visit(items, level + 1)
      for (const [key, field] of Object.entries(record(properties))) {
        names.push(key)
        visit(field, level + 1)
      }
    }
  }
  visit(root, 0)
  const words = new Set([...names, ...descriptions].join(" ").split(/\s+/))
  return [...words].slice(0, MAX_WORDS).join(" ")
}
