/** Shortens the fields of a schema by what their names, and the name of their tool, say. */
import { Record, Struct } from "effect"
import { list, type Node, record } from "../../internal/json.ts"
import { mapSubschemas } from "./subschemas.ts"
import { deprecationOf, isDeprecated, withoutEchoes } from "./texts.ts"

type Change = (field: Node, key: string, parent: Node) => Node

/** Changes every field at any depth, the inner ones first. */
const mapFields = (schema: Node, change: Change): Node => {
  const node = mapSubschemas(schema, (each) => mapFields(each, change))
  if ("$defs" in node)
    node["$defs"] = Record.map(record(node["$defs"]), (each) => mapFields(record(each), change))
  if ("properties" in node) {
    node["properties"] = Record.map(record(node["properties"]), (field, key) =>
      typeof field === "boolean" ? field : change(record(field), key, node)
    )
  }
  return node
}

const withDescription = (field: Node, description: string): Node =>
  description === "" ? Struct.omit(field, ["description"]) : { ...field, description }

export const withoutRepeats = (schema: Node, subject: string): Node =>
  mapFields(schema, (field, key) =>
    "description" in field ? withDescription(field, withoutEchoes(field, key, subject)) : field
  )

/** An optional field that is deprecated keeps its type, and what its text says to use instead. */
export const withDeprecatedFolded = (schema: Node): Node =>
  mapFields(schema, (field, key, { required }) =>
    isDeprecated(field) && !list(required).includes(key)
      ? withDescription(
          Struct.omit(field, ["deprecated", "properties", "required", "additionalProperties"]),
          deprecationOf(String(field["description"] ?? ""))
        )
      : field
  )
