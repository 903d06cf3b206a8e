/** A valid value for a settled shape, for generated tests. */
import { Arbitrary, Effect, Schema } from "effect"
import { accepts } from "./accepts.ts"
import { patternCheck } from "./patterns.ts"
import { ANY } from "./shape.ts"
import type {
  ArrayShape,
  Definition,
  NumberShape,
  ObjectShape,
  Shape,
  StringShape
} from "./shape.ts"

/** A sample is for reading: past this many values, or characters in one string, there is none. */
const MAX_SIZE = 2000

const BY_FORMAT = new Map([
  ["date", "2025-01-31"],
  ["date-time", "2025-01-31T09:30:00Z"],
  ["time", "09:30:00Z"],
  ["duration", "PT1H"],
  ["uri", "https://example.com/page"],
  ["url", "https://example.com/page"],
  ["uuid", "123e4567-e89b-42d3-a456-426614174000"],
  ["email", "someone@example.com"],
  ["hostname", "example.com"],
  ["ipv4", "192.0.2.1"],
  ["ipv6", "2001:db8::1"],
  ["byte", "ZXhhbXBsZQ=="]
])

function* strings(
  { format = "", min = 0, max, patterns }: StringShape,
  nth: number
): Generator<string> {
  if (min > MAX_SIZE) return
  const formatted = BY_FORMAT.get(format)
  if (formatted !== undefined) yield formatted.replace("1", `${nth + 1}`)
  for (const word of [nth === 0 ? "example" : `${nth}example`, `${nth + 1}`]) {
    yield word.padEnd(min, word).slice(0, max)
  }
  if (patterns.length === 0) return
  const schema = patterns.reduce(
    (all, pattern) => all.check(patternCheck(pattern)),
    Schema.String.check(Schema.isBetweenCodePoints(min, Math.max(min, max ?? MAX_SIZE)))
  )
  const generated = Effect.suspend(() =>
    Arbitrary.sampleEffect(Arbitrary.schema(schema), { count: 8, seed: nth })
  )
  const found = Effect.runSync(Effect.catchCause(generated, () => Effect.succeed([])))
  yield* found.filter((text) => /^[!-~]+$/u.test(text))
  yield* found
}

const numbers = ({ integer, multiples, ...shape }: NumberShape, nth: number): Array<number> => {
  const low = Math.max(shape.min ?? -Infinity, shape.above ?? -Infinity)
  const high = Math.min(shape.max ?? Infinity, shape.below ?? Infinity)
  const step = multiples.reduce((product, divisor) => product * divisor, 1)
  const near = [1, low, high].flatMap((start) =>
    [nth, nth + 1, -nth, -nth - 1].map((offset) => (Math.ceil(start / step) + offset) * step)
  )
  return [...(integer ? [] : [nth + 1.5]), ...near, (low + high) / 2].map((value) => value + 0)
}

/** With `optionalDepth` 0 the value has only what is required; each step fills one more level. */
export const sample = (root: Shape, optionalDepth: number): Schema.Json | undefined => {
  const open = new Set<Definition>()
  let budget = MAX_SIZE

  const array = (shape: ArrayShape, depth: number, length: number) =>
    length > budget
      ? undefined
      : Array.from({ length }, (_, i) =>
          make(shape.prefix[i] ?? shape.items, depth, shape.unique ? i : 0)
        )

  const object = (shape: ObjectShape, depth: number, nth: number) => {
    const entries = new Map<unknown, Schema.Json | undefined>()
    const { min = 0, max = Infinity } = shape
    let spare = Math.min(depth > 0 ? Infinity : min, max) - shape.required.size
    for (const [key, property] of shape.properties) {
      if (!shape.required.has(key) && spare <= 0) continue
      const value = make(property, depth - 1, nth)
      if (value === undefined) continue
      entries.set(key, value)
      if (!shape.required.has(key)) spare--
    }
    for (let i = 0; entries.size < min && i < min && budget > 0; i++) {
      const key = make(shape.names ?? { kind: "string", patterns: [] }, 0, i)
      entries.set(key, make(shape.rest ?? ANY, depth - 1, 0))
    }
    return Object.fromEntries(entries)
  }

  /** `nth` varies the value, for arrays of unique items. */
  function* candidates(shape: Shape, depth: number, nth: number): Generator<unknown> {
    if (nth === 0 && shape.kind !== "object") yield* shape.notes?.examples ?? []
    switch (shape.kind) {
      case "any":
        return yield nth === 0 ? "example" : nth
      case "null":
        return yield null
      case "boolean":
        return yield nth === 0
      case "literal":
        return yield shape.values[nth % shape.values.length]
      case "string":
        return yield* strings(shape, nth)
      case "number":
        return yield* numbers(shape, nth)
      case "array":
        yield array(shape, depth, Math.max(shape.min ?? 0, shape.prefix.length, 1))
        return yield array(shape, depth, shape.min ?? 0)
      case "object":
        return yield object(shape, depth, nth)
      case "union":
        for (const member of shape.members)
          if (member.kind !== "null") yield make(member, depth, nth)
        return yield null
      case "ref": {
        if (open.has(shape.definition) || open.size > 32) return
        open.add(shape.definition)
        const value = make(shape.definition.shape, depth, nth)
        open.delete(shape.definition)
        return yield value
      }
    }
  }

  const make = (shape: Shape, depth: number, nth: number): Schema.Json | undefined => {
    if (budget-- <= 0) return undefined
    const isValid = (value: unknown): value is Schema.Json => accepts(shape, value)
    for (const candidate of candidates(shape, depth, nth)) if (isValid(candidate)) return candidate
    return [shape.notes?.default].find(isValid)
  }

  return make(root, optionalDepth, 0)
}
