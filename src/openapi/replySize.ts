/** Whether a description promises that a reply is too small for picking some of its fields to pay. */
import { Number as Num, Predicate } from "effect"
import { type Node, record } from "../kit/internal/json.ts"
import type * as OpenApi from "./document.ts"
import { follow } from "./references.ts"

const MAX_CHARACTERS = 200
/** This also ends a recursive schema. */
const MAX_DEPTH = 4
const MAX_KEYS = 12
/** Enough for a number, a date or a UUID. */
const SCALAR = 36

const limit = (value: unknown): number => (Predicate.isNumber(value) ? value : Infinity)

/** About the most characters that a value takes as JSON. */
const sizeOf = (document: unknown, schema: unknown, depth = 0): number => {
  const node: Node = follow(document, schema) ?? {}
  const inner = (each: unknown) => sizeOf(document, each, depth + 1)
  const fields = Object.entries(record(node["properties"]))
  const { additionalProperties, allOf, anyOf, enum: values, format, oneOf, type } = node
  if (depth > MAX_DEPTH || (allOf ?? anyOf ?? oneOf) || additionalProperties) return Infinity
  if (Array.isArray(values))
    return values.reduce((most, value) => Math.max(most, JSON.stringify(value).length), 0)
  if (type === "boolean" || type === "integer" || type === "number") return SCALAR
  if (type === "string")
    return /^(date|date-time|uuid)$/.test(String(format)) ? SCALAR : limit(node["maxLength"])
  if (type === "array") return limit(node["maxItems"]) * (inner(node["items"]) + 1)
  return fields.length > 0 && fields.length <= MAX_KEYS
    ? Num.sumAll(fields.map(([key, field]) => key.length + 4 + inner(field)))
    : Infinity
}

export const hasTinyReply = (document: unknown, { responses = {} }: OpenApi.Operation): boolean => {
  const schemas = Object.entries(responses)
    .filter(([status]) => status.startsWith("2"))
    .flatMap(([, reply]) => Object.values(reply.content ?? {}))
    .map((media) => record(media)["schema"])
  return schemas.length > 0 && schemas.every((it) => sizeOf(document, it) <= MAX_CHARACTERS)
}
