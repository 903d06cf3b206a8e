import { Predicate, Record } from "effect"
import { list, type Node, record } from "../../internal/json.ts"

const ONE = ["items", "additionalProperties", "propertyNames", "contains", "not"]
const LISTS = ["anyOf", "oneOf", "allOf", "prefixItems"]
const MAPS = ["properties", "patternProperties"]

/** A copy of a node, with `change` applied to each schema directly inside it. */
export const mapSubschemas = (
  node: Node,
  change: (schema: Node) => Node
): Record<string, unknown> => {
  const one = (schema: unknown) => (Predicate.isObject(schema) ? change(schema) : schema)
  const copy = { ...node }
  for (const key in copy) {
    if (ONE.includes(key)) copy[key] = one(node[key])
    else if (LISTS.includes(key)) copy[key] = list(node[key]).map(one)
    else if (MAPS.includes(key)) copy[key] = Record.map(record(node[key]), one)
  }
  return copy
}

const encoder = new TextEncoder()

export const bytesOf = (schema: unknown): number => encoder.encode(JSON.stringify(schema)).length
