/** Keeps a first page within the tool's output schema, which clients check it against. */
import { Predicate, Struct } from "effect"
import { list, type Node } from "../internal/json.ts"
import { NOTICE_KEY } from "./Page.ts"

/** Keywords that a value can break by being shorter. A property of such a name holds an object. */
const NEEDS_WHOLE =
  /"(minItems|minLength|minProperties|pattern|format|uniqueItems|oneOf)":[^{]|"(contains|not|if|dependentRequired|dependentSchemas)":/

const ROOT_KEYWORDS = ["type", "title", "description", "properties", "required", "$defs"]

/** A first page has shorter lists and texts than the whole, and the notice. Most schemas allow that. */
const allowsPage = (schema: Node): boolean =>
  Object.entries(schema).every(
    ([key, value]) =>
      ROOT_KEYWORDS.includes(key) || (key === "additionalProperties" && value === true)
  ) && !NEEDS_WHOLE.test(JSON.stringify(schema))

/** The schema itself if a page fits it, and otherwise one that also takes a page. */
export const allowingPages = (schema: Node): Node =>
  allowsPage(schema)
    ? schema
    : {
        type: "object",
        anyOf: [
          Struct.omit(schema, ["$defs"]),
          { type: "object", description: "A page of a long result", required: [NOTICE_KEY] }
        ],
        ...Struct.pick(schema, ["$defs"])
      }

/** Every key that some object in the schema requires. */
export const requiredKeys = (schema: unknown): ReadonlyArray<string> =>
  Predicate.isObjectOrArray(schema)
    ? [
        ...list(Reflect.get(schema, "required")).filter(Predicate.isString),
        ...Object.values(schema).flatMap(requiredKeys)
      ]
    : []
