/** The arguments of `.check(...)` for a shape. */
import { Codegen } from "effect"
import { FORMAT_CHECKS } from "./accepts.ts"
import { mayBacktrack } from "./patterns.ts"
import type { Bounds, NumberShape, Shape } from "./shape.ts"

const call = (name: string, argument: number | undefined): Array<string> =>
  argument === undefined ? [] : [`Schema.${name}(${argument})`]

const size = (unit: string, { min, max }: Bounds): Array<string> => [
  ...call(`isMin${unit}`, min),
  ...call(`isMax${unit}`, max)
]

/** Characters, escapes and classes that linters and the compiler accept in a regex literal. */
const PLAIN_PATTERN =
  /^(?:[\w ^$.*+?()|{},:;=!<>@#%&~'"-]|\\[dDwWsSbB.*+?()|{}[\]^$\\]|\[(?:[\w ^$.*+?()|{},:;=!<>@#%&~'"-]|\\[dDwWsS\\])+\])+$/u

const pattern = (source: string): string =>
  PLAIN_PATTERN.test(source) && !mayBacktrack(source)
    ? `Schema.isPattern(/${source}/u)`
    : `Format.matches(${Codegen.literal(source)})`

const range = ({ min, max, above, below, multiples }: NumberShape): Array<string> => [
  ...(min !== undefined && max !== undefined
    ? [`Schema.isBetween({ minimum: ${min}, maximum: ${max} })`]
    : [...call("isGreaterThanOrEqualTo", min), ...call("isLessThanOrEqualTo", max)]),
  ...call("isGreaterThan", above),
  ...call("isLessThan", below),
  ...multiples.flatMap((divisor) => call("isMultipleOf", divisor))
]

export const printChecks = (shape: Shape, print: (shape: Shape) => string): Array<string> => {
  switch (shape.kind) {
    case "string":
      return [
        ...(shape.checksFormat ? [`Format.${FORMAT_CHECKS.get(shape.format)}()`] : []),
        // JSON Schema counts code points. `isMinLength(10)` counts UTF-16 units and is served as 5.
        ...size("CodePoints", shape),
        ...shape.patterns.map(pattern)
      ]
    case "number":
      return range(shape)
    case "array": {
      const required = (shape.min ?? 0) > shape.prefix.length ? shape.min : undefined
      return [
        ...size("Length", { min: required, max: shape.max }),
        ...(shape.unique ? ["Schema.isUnique()"] : [])
      ]
    }
    case "object":
      return [
        ...size("Properties", shape),
        ...(shape.names ? [`Schema.isPropertyNames(${print(shape.names)})`] : [])
      ]
    default:
      return []
  }
}
