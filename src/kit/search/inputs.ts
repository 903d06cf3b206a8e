/** What a tool's parameters tell about it: "mute a member" may fit only a field of `update_member`. */
import { Predicate } from "effect"
import { list, members, type Node, record } from "../internal/json.ts"

/** The parameters, and the fields of a body. */
const LEVELS = 2
/** A longer list holds data, such as countries, and not things to do. */
const MAX_VALUES = 30

/** The names and the listed values of a tool's parameters, each once. */
export const inputWordsOf = (root: Node): string => {
  const words = new Set<string>()
  const visit = (schema: unknown, level: number): void => {
    for (const node of members(schema, root)) {
      const values = list(node["enum"]).filter(Predicate.isString)
      if (values.length < MAX_VALUES) for (const value of values) words.add(value)
      if (level === LEVELS) continue
      if (node["items"]) visit(node["items"], level + 1)
      for (const [key, field] of Object.entries(record(node["properties"]))) {
        words.add(key)
        visit(field, level + 1)
      }
    }
  }
  visit(root, 0)
  return [...words].join(" ")
}
