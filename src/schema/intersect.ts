/**
 * `allOf`, and keywords that stand side by side, as one shape. Effect Schema has no intersection.
 */
import { accepts } from "./accepts.ts"
import { ANY, children, isNever, NEVER, union, withNotes } from "./shape.ts"
import type { Bounds, Definition, Shape, UnionShape } from "./shape.ts"

/** Unions multiply when they meet, so past this many parts an intersection is given up. */
const MAX_PARTS = 20_000

/** The shape of a definition, or undefined while that definition is itself being read. */
export type Lookup = (definition: Definition) => Shape | undefined

class Inexpressible extends Error {}

const pick =
  (choose: (a: number, b: number) => number) => (a: number | undefined, b: number | undefined) =>
    a === undefined || b === undefined ? (a ?? b) : choose(a, b)
const larger = pick(Math.max)
const smaller = pick(Math.min)
const bounds = (a: Bounds, b: Bounds): Bounds => ({
  min: larger(a.min, b.min),
  max: smaller(a.max, b.max)
})
const both = <A>(a: Iterable<A>, b: Iterable<A>): Array<A> => [...new Set([...a, ...b])]

/** A lone `type`, which adds nothing to a definition of that type. */
const isBareType = (shape: Shape): boolean => {
  if (shape.kind === "literal" || shape.kind === "union" || shape.kind === "ref") return false
  const { min, max, format } = { min: undefined, max: undefined, ...shape }
  if ((min ?? max ?? format) !== undefined) return false
  if (shape.kind === "object") return shape.required.size + children(shape).length === 0
  if (shape.kind === "array") return !shape.unique && children(shape).every((c) => c === ANY)
  if (shape.kind === "string") return shape.patterns.length === 0
  return shape.kind !== "number" || (shape.above ?? shape.below ?? shape.multiples[0]) === undefined
}

const isOfType = (shape: Shape, type: Shape): boolean =>
  shape.kind === "literal"
    ? shape.values.every((value) => accepts(type, value))
    : shape.kind === "number" && type.kind === "number"
      ? shape.integer || !type.integer
      : shape.kind === type.kind

const sizes = new WeakMap<Shape, number>()
const sizeOf = (shape: Shape): number => {
  const size = sizes.get(shape) ?? children(shape).reduce((sum, child) => sum + sizeOf(child), 1)
  sizes.set(shape, size)
  return size
}

/**
 * The values that both accept, with the notes of `left` first; undefined if it has no finite form.
 */
export const intersect = (left: Shape, right: Shape, lookup: Lookup): Shape | undefined => {
  let steps = 0
  let depth = 0

  const meet = (a: Shape, b: Shape): Shape => {
    if (++steps > MAX_PARTS || ++depth > 100) throw new Inexpressible()
    const shape = meetBare({ ...a, notes: undefined }, { ...b, notes: undefined })
    depth--
    return withNotes(withNotes(shape, b.notes), a.notes)
  }

  const meetOptional = (a: Shape | undefined, b: Shape | undefined) =>
    a && b ? meet(a, b) : (a ?? b)

  const distribute = (over: UnionShape, each: (member: Shape) => Shape, other: Shape): Shape =>
    union(over.members.map(each), {
      origin: over.origin,
      implied:
        over.implied && other.kind === "union" && other.implied
          ? both(over.implied, other.implied)
          : undefined
    })

  const unfold = (ref: Shape & { kind: "ref" }, other: Shape, each: (target: Shape) => Shape) => {
    const target = lookup(ref.definition)
    if (isBareType(other) && (target === undefined || isOfType(target, other))) return ref
    if (target === undefined) throw new Inexpressible()
    return each(target)
  }

  const meetBare = (a: Shape, b: Shape): Shape => {
    if (a.kind === "any") return b
    if (b.kind === "any") return a
    if (isNever(a) || isNever(b)) return NEVER
    if (a.kind === "ref" && b.kind === "ref" && a.definition === b.definition) return a
    if (a.kind === "union" && !a.implied) return distribute(a, (member) => meet(member, b), b)
    if (b.kind === "union" && !b.implied) return distribute(b, (member) => meet(a, member), a)
    if (a.kind === "ref") return unfold(a, b, (target) => meet(target, b))
    if (b.kind === "ref") return unfold(b, a, (target) => meet(a, target))
    if (a.kind === "union") return distribute(a, (member) => meet(member, b), b)
    if (b.kind === "union") return distribute(b, (member) => meet(a, member), a)
    const shape = meetPlain(a, b)
    return isNever(shape) ? shape : { ...shape, format: a.format ?? b.format }
  }

  const meetPlain = (a: Shape, b: Shape): Shape => {
    if (a.kind === "literal") {
      const values = a.values.filter((value) => accepts(b, value))
      return values.length === 0 ? NEVER : { ...a, values }
    }
    if (b.kind === "literal") return meetPlain(b, a)
    if (a.kind === "string" && b.kind === "string") {
      return { ...a, ...bounds(a, b), patterns: both(a.patterns, b.patterns) }
    }
    if (a.kind === "number" && b.kind === "number") {
      return {
        ...a,
        ...bounds(a, b),
        integer: a.integer || b.integer,
        above: larger(a.above, b.above),
        below: smaller(a.below, b.below),
        multiples: both(a.multiples, b.multiples)
      }
    }
    if (a.kind === "array" && b.kind === "array") {
      const length = Math.max(a.prefix.length, b.prefix.length)
      return {
        ...a,
        ...bounds(a, b),
        prefix: Array.from({ length }, (_, i) =>
          meet(a.prefix[i] ?? a.items, b.prefix[i] ?? b.items)
        ),
        items: meet(a.items, b.items),
        unique: a.unique || b.unique
      }
    }
    if (a.kind === "object" && b.kind === "object") {
      const property = (key: string) =>
        meetOptional(a.properties.get(key) ?? a.rest, b.properties.get(key) ?? b.rest)!
      const keys = both(a.properties.keys(), b.properties.keys())
      return {
        ...a,
        ...bounds(a, b),
        properties: new Map(keys.map((key) => [key, property(key)])),
        required: new Set([...a.required, ...b.required]),
        rest: meetOptional(a.rest, b.rest),
        names: meetOptional(a.names, b.names)
      }
    }
    return a.kind === b.kind ? a : NEVER
  }

  try {
    const shape = meet(left, right)
    return left.kind === "any" || sizeOf(shape) <= MAX_PARTS ? shape : undefined
  } catch (error) {
    if (error instanceof Inexpressible) return undefined
    throw error
  }
}
