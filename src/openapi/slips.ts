import { Predicate } from "effect"
import { list } from "../kit/internal/json.ts"
import type { JsonObject } from "./references.ts"

const convert = (type: unknown, member: unknown): unknown => {
  if (type === "string" && (Predicate.isNumber(member) || Predicate.isBoolean(member)))
    return String(member)
  const isScalarType = type === "integer" || type === "number" || type === "boolean"
  const isSpelled =
    Predicate.isString(member) && /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(member)
  return isScalarType && isSpelled ? JSON.parse(member) : member
}

/** Atlassian's APIs refuse an upload without this header, and their descriptions say so only in prose. */
const addHeaderFromProse = (operation: JsonObject): void => {
  const parameters = list(operation.parameters)
  const isNeeded =
    "responses" in operation &&
    /X-Atlassian-Token: ?no-?check/.test(
      Predicate.isString(operation.description) ? operation.description : ""
    )
  const header = {
    name: "X-Atlassian-Token",
    in: "header",
    required: true,
    schema: { enum: ["no-check"] }
  }
  // A later parameter of the same name replaces an earlier one.
  if (isNeeded) operation.parameters = [header, ...parameters]
}

/**
 * Mends, in place, mistakes that are common in published descriptions and whose meaning is plain.
 * Read as written, each would refuse values that the API takes, or lose a default.
 */
export const mendSlips = (schema: JsonObject): void => {
  const { enum: members, items, pattern, type } = schema
  addHeaderFromProse(schema)
  if (schema.format === "int-or-string" || schema["x-kubernetes-int-or-string"] === true) {
    if (!("anyOf" in schema || "oneOf" in schema)) schema.type = ["integer", "string"]
    delete schema.format
  }
  if ("default" in schema) schema.default = convert(type, schema.default)
  if (Array.isArray(members)) {
    const belongsToItems = type === "array" && !members.some(Array.isArray)
    if (belongsToItems && Predicate.isObject(items) && !("enum" in items || "$ref" in items)) {
      schema.items = { ...items, enum: members }
    }
    if (belongsToItems || members.length === 0) delete schema.enum
    else schema.enum = members.map((member) => convert(type, member))
  }
  // A JavaScript literal. JSON Schema has no flags, so a pattern with one is dropped.
  const literal = Predicate.isString(pattern) ? /^\/(\^.*)\/([a-z]*)$/s.exec(pattern) : null
  if (literal !== null) {
    if (/[ims]/.test(literal[2] ?? "")) delete schema.pattern
    else schema.pattern = literal[1]
  }
}
