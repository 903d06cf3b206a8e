/** Finds what one version of a JSON Schema promises that the next does not. */
import { isDeepStrictEqual } from "node:util"
import { Predicate } from "effect"
import { type JsonObject, list, members, record, typeOf } from "../kit/internal/json.ts"
import { someOf } from "../kit/testing/audit/findings.ts"

interface Break {
  readonly path: ReadonlyArray<string>
  readonly what: string
}

const lowerBounds = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"]
const upperBounds = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"]
/** Whether a change in these narrows cannot be told in general, so any change counts. */
const opaque = [
  "pattern",
  "format",
  "multipleOf",
  "uniqueItems",
  "prefixItems",
  "contains",
  "not",
  "if",
  "then",
  "else",
  "patternProperties",
  "propertyNames",
  "dependentRequired",
  "dependentSchemas",
  "unevaluatedProperties"
]

const covers = (wide: unknown, narrow: unknown) =>
  wide === undefined || wide === narrow || (wide === "number" && narrow === "integer")

/**
 * A new input must accept all that the old one did, and a new output must stay within the old one.
 * Both ask whether one schema (`inner`) fits inside another (`outer`).
 */
export const breakingChanges = (
  side: "input" | "output",
  before: unknown,
  after: unknown
): ReadonlyArray<string> => {
  const isInput = side === "input"
  /** Turns (before, after) into (inner, outer), and back. */
  const oriented = <A>(a: A, b: A): [A, A] => (isInput ? [a, b] : [b, a])
  const [innerRoot, outerRoot] = oriented(before, after)
  const here = (what: string): Break => ({ path: [], what })
  const excess = (what: string) => here(`${isInput ? "no longer accepts" : "may now be"} ${what}`)
  const under = (key: string, breaks: ReadonlyArray<Break>) =>
    breaks.map(({ path, what }) => ({ path: [key, ...path], what }))

  const constraints = (inner: JsonObject, outer: JsonObject) =>
    [
      ...lowerBounds.filter(
        (key) =>
          key in outer &&
          !(Number(inner[key] ?? (key.endsWith("imum") ? -Infinity : 0)) >= Number(outer[key]))
      ),
      ...upperBounds.filter((key) => key in outer && !(Number(inner[key]) <= Number(outer[key]))),
      ...opaque.filter((key) => key in outer && !isDeepStrictEqual(inner[key], outer[key]))
    ].map((key) => {
      const [from, to] = oriented(inner, outer).map((schema) =>
        someOf([JSON.stringify(schema[key]) ?? "none"])
      )
      return here(`changed its ${key} from ${from} to ${to}`)
    })

  const keys = (inner: JsonObject, outer: JsonObject): ReadonlyArray<Break> => {
    const [innerKeys, outerKeys] = [record(inner.properties), record(outer.properties)]
    const [old, current] = oriented(innerKeys, outerKeys)
    const removed = Object.keys(old).filter((key) => !Object.hasOwn(current, key))
    return [
      ...removed.map((key) => ({ path: [key], what: "was removed" })),
      ...list(outer.required)
        .map(String)
        .filter((key) => !list(inner.required).includes(key) && !removed.includes(key))
        .map((key) => ({ path: [key], what: isInput ? "is now required" : "may now be missing" })),
      ...Object.keys(old)
        .filter((key) => Object.hasOwn(current, key))
        .flatMap((key) => under(key, fit(innerKeys[key], outerKeys[key]))),
      ...(outer.additionalProperties !== false
        ? under("*", fit(inner.additionalProperties, outer.additionalProperties))
        : isInput && inner.additionalProperties !== false
          ? [excess("unknown keys")]
          : [])
    ]
  }

  const fitOne = (inner: JsonObject, outers: ReadonlyArray<JsonObject>): ReadonlyArray<Break> => {
    if (Array.isArray(inner.enum)) {
      const listed = new Set(
        outers
          .flatMap((outer) => (Array.isArray(outer.enum) ? outer.enum : []))
          .map((value) => JSON.stringify(value))
      )
      const unlisted = outers.filter(
        (outer) => !outer.enum && constraints(inner, outer).length === 0
      )
      const lost = inner.enum.filter(
        (value) =>
          !listed.has(JSON.stringify(value)) &&
          !unlisted.some((outer) => covers(outer.type, typeOf(value)))
      )
      return lost.length === 0 ? [] : [excess(someOf(lost.map((value) => JSON.stringify(value))))]
    }
    const attempts = outers
      .filter((outer) => !outer.enum && covers(outer.type, inner.type))
      .map((outer) => [
        ...constraints(inner, outer),
        ...(inner.type === "object" || inner.type === undefined ? keys(inner, outer) : []),
        ...(inner.type === "array" ? under("[]", fit(inner.items, outer.items)) : [])
      ])
    return (
      attempts.toSorted((a, b) => a.length - b.length)[0] ?? [
        excess(`any ${Predicate.isString(inner.type) ? inner.type : "value"}`)
      ]
    )
  }

  // A pair counts as fitting while it is being compared, which ends recursion through `$ref`.
  // It is known by its text, since merging makes a new object each time.
  const compared = new Map<string, ReadonlyArray<Break>>()
  const fit = (inner: unknown, outer: unknown): ReadonlyArray<Break> => {
    const pair = JSON.stringify([inner, outer])
    const known = compared.get(pair)
    if (known) return known
    compared.set(pair, [])
    const outers = members(outer, outerRoot)
    // Shared definitions could repeat one change an exponential number of times.
    const breaks = members(inner, innerRoot)
      .flatMap((each) => fitOne(each, outers))
      .slice(0, 50)
    compared.set(pair, breaks)
    return breaks
  }

  return fit(innerRoot, outerRoot).map(({ path, what }) =>
    path.length === 0
      ? `the ${side} ${what}`
      : `${isInput ? "parameter" : "result field"} ${path.join(".").replaceAll(".[]", "[]")} ${what}`
  )
}
