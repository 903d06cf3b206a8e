/** JSON Schema to shapes. A `$ref` stays a reference unless it has to be merged with something. */
import { JsonPointer, Predicate } from "effect"
import { refPath, resolveRef } from "../kit/internal/json.ts"
import { intersect } from "./intersect.ts"
import { type Context, type Keywords, readNotes, readTypes, readValues } from "./keywords.ts"
import {
  ANY,
  type Definition,
  type Loosened,
  NEVER,
  type Shape,
  union,
  UNKNOWN,
  withNotes
} from "./shape.ts"
import { isList } from "./source.ts"

/** Nested schemas, counting the definitions that are merged on the way. It protects the stack. */
const MAX_DEPTH = 200

/** Keywords with no counterpart in Effect Schema. Those marked true can list keys of their own. */
const UNSUPPORTED = Object.entries({
  not: false,
  contains: false,
  dependentRequired: false,
  unevaluatedItems: false,
  if: true,
  dependencies: true,
  dependentSchemas: true,
  unevaluatedProperties: true,
  $dynamicRef: true,
  $recursiveRef: true
})

export interface Reader {
  readonly read: (schema: unknown, document: unknown, at: string) => Shape
  readonly shapeOf: (definition: Definition) => Shape
}

export const makeReader = (report: (loosened: Loosened) => void, closeObjects: boolean): Reader => {
  const definitions = new Map<unknown, Definition>()
  const shapes = new Map<Definition, Shape | undefined>()
  let depth = 0

  const giveUp = (at: string, keyword: string, reason: string): Shape => {
    report({ at, keyword, reason })
    return UNKNOWN
  }

  const lookup = (definition: Definition): Shape | undefined => {
    if (!shapes.has(definition)) {
      shapes.set(definition, undefined)
      const { schema, document, pointer } = definition
      shapes.set(
        definition,
        deeper(pointer, () => cutLoops(read(schema, document, pointer), pointer))
      )
    }
    return shapes.get(definition)
  }

  /** A definition that is its own alternative would be checked for ever. */
  const cutLoops = (shape: Shape, at: string): Shape => {
    if (shape.kind === "union" && !shape.implied) {
      return { ...shape, members: shape.members.map((member) => cutLoops(member, at)) }
    }
    const loops = shape.kind === "ref" && lookup(shape.definition) === undefined
    return loops
      ? giveUp(at, "recursion", "it is defined by itself, so any value is accepted")
      : shape
  }

  const readRef = (ref: string, document: unknown, at: string): Shape => {
    const schema = resolveRef(document, ref)
    if (Predicate.isBoolean(schema)) return schema ? ANY : NEVER
    if (!Predicate.isObject(schema)) return giveUp(at, "$ref", `${ref} is not in this document`)
    const title = refPath(ref)?.at(-1) ?? (Predicate.isString(schema.title) ? schema.title : "Node")
    const definition = definitions.get(schema) ?? {
      pointer: ref,
      title,
      schema,
      document,
      shape: ANY
    }
    definitions.set(schema, definition)
    return { kind: "ref", definition }
  }

  const readParts = (schema: Keywords, document: unknown, at: string): Array<Shape> => {
    const context: Context = {
      child: (child, ...path) =>
        read(child, document, [at, ...path.map(JsonPointer.escapeToken)].join("/")),
      loosen: (keyword, reason) => report({ at, keyword, reason })
    }
    const list = (keyword: string): Array<Shape> => {
      const members = schema[keyword]
      return isList(members)
        ? members.map((member, i) => context.child(member, keyword, `${i}`))
        : []
    }
    const parts = [...list("allOf"), readTypes(schema, context)]
    if (Predicate.isString(schema.$ref)) parts.unshift(readRef(schema.$ref, document, at))
    if (isList(schema.enum)) parts.push(readValues(schema.enum))
    if (schema.const !== undefined) parts.push(readValues([schema.const]))
    for (const keyword of ["anyOf", "oneOf"] as const) {
      const members = list(keyword)
      if (members.length > 0) parts.push(union(members, { origin: { keyword, at } }))
    }
    for (const [keyword, listsKeys] of UNSUPPORTED) {
      if (schema[keyword] === undefined) continue
      if (keyword === "unevaluatedProperties" && schema[keyword] === false && closeObjects) continue
      context.loosen(keyword, "Effect Schema has no such check")
      if (listsKeys) parts.push(UNKNOWN)
    }
    return parts.filter((part) => part !== ANY)
  }

  const deeper = (at: string, next: () => Shape): Shape => {
    if (depth >= MAX_DEPTH) return giveUp(at, "nesting", "it is too deep, so any value is accepted")
    depth++
    const shape = next()
    depth--
    return shape
  }

  const read = (schema: unknown, document: unknown, at: string): Shape => {
    if (!Predicate.isObject(schema)) return schema === false ? NEVER : ANY
    return deeper(at, () => {
      const [first = ANY, ...others] = readParts(schema, document, at)
      const merged = others.reduce(
        (all, part) =>
          intersect(all, part, lookup) ??
          giveUp(at, "allOf", "its parts are too large or too recursive to merge"),
        first
      )
      const nullable = schema.nullable === true && merged.kind !== "any"
      return withNotes(nullable ? union([merged, { kind: "null" }]) : merged, readNotes(schema))
    })
  }

  return { read, shapeOf: (definition) => lookup(definition) ?? ANY }
}
