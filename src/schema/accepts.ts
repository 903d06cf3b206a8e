import { Array as Arr, Number as Num, Predicate, Schema } from "effect"
import * as Format from "../kit/Format.ts"
import { patternCheck } from "./patterns.ts"
import { alternatives, type Bounds, type Shape } from "./shape.ts"
import { isList } from "./source.ts"

/** The kit's check for each format that it knows. */
export const FORMAT_CHECKS = new Map<
  string | undefined,
  "isDate" | "isDateTime" | "isUrl" | "isUuid"
>([
  ["date", "isDate"],
  ["date-time", "isDateTime"],
  ["uri", "isUrl"],
  ["uuid", "isUuid"]
])

const within = (size: number, { min = -Infinity, max = Infinity }: Bounds): boolean =>
  min <= size && size <= max

/** Whether the schema printed for `shape` accepts `value`. */
export const accepts = (shape: Shape, value: unknown): boolean => {
  switch (shape.kind) {
    case "any":
      return Schema.is(Schema.Json)(value)
    case "null":
      return value === null
    case "boolean":
      return Predicate.isBoolean(value)
    case "literal":
      return shape.values.some((literal) => literal === value)
    case "ref":
      return accepts(shape.definition.shape, value)
    case "union":
      return alternatives(shape).some((member) => accepts(member, value))
    case "string": {
      const check = shape.checksFormat ? FORMAT_CHECKS.get(shape.format) : undefined
      return (
        Predicate.isString(value) &&
        within(Array.from(value).length, shape) &&
        shape.patterns.every((pattern) =>
          Schema.is(Schema.String.check(patternCheck(pattern)))(value)
        ) &&
        (check === undefined || Schema.is(Schema.String.check(Format[check]()))(value))
      )
    }
    case "number":
      return (
        Predicate.isNumber(value) &&
        (!shape.integer || Number.isSafeInteger(value)) &&
        within(value, shape) &&
        value > (shape.above ?? -Infinity) &&
        value < (shape.below ?? Infinity) &&
        shape.multiples.every((divisor) => Num.remainder(value, divisor) === 0)
      )
    case "array":
      return (
        isList(value) &&
        within(value.length, shape) &&
        value.every((item, index) => accepts(shape.prefix[index] ?? shape.items, item)) &&
        (!shape.unique || Arr.dedupe(value).length === value.length)
      )
    case "object":
      return (
        Predicate.isObject(value) &&
        within(Object.keys(value).length, shape) &&
        [...shape.required].every((key) => Object.hasOwn(value, key)) &&
        Object.entries(value).every(
          ([key, member]) =>
            accepts(shape.properties.get(key) ?? shape.rest ?? { kind: "any" }, member) &&
            (shape.names === undefined || accepts(shape.names, key))
        )
      )
  }
}
