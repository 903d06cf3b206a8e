/** Integers past 2^53, which a JavaScript number cannot hold. */
import { Effect, Predicate, Schema } from "effect"
import { ToolRefusal } from "../ToolFailure.ts"

/**
 * An integer of any size, which the agent writes as a string and the API receives as a number.
 *
 * @example
 * const id = Schema.Union([Schema.Int, Digits])
 */
export const Digits = Schema.BigIntFromString.pipe(
  Schema.annotateEncoded({ description: "For an integer of more than 15 digits" })
)

/** `JSON.stringify`, which also writes a bigint as a number. */
export const stringify = (value: unknown): string => {
  let mark: string | undefined
  const text = JSON.stringify(value, (_, member) =>
    Predicate.isBigInt(member) ? `${(mark ??= crypto.randomUUID())}${member}` : member
  )
  return mark === undefined ? text : text.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1")
}

const holds = (value: unknown, test: (number: number) => boolean): boolean =>
  Predicate.isNumber(value)
    ? test(value)
    : Predicate.isObjectKeyword(value) && Object.values(value).some((member) => holds(member, test))

const isUnsafe = (number: number) => Math.abs(number) > Number.MAX_SAFE_INTEGER

/** Whether parsing may have rounded one of the value's numbers. */
export const mayBeRounded = (value: unknown): boolean => holds(value, isUnsafe)

/** A 64-bit id arrives rounded, and would name another item. Round numbers such as 1e18 are taken as meant. */
export const requireExact = (value: unknown): Effect.Effect<void, ToolRefusal> =>
  holds(value, (n) => isUnsafe(n) && Math.abs(n) <= 2 ** 64 && Number(n.toPrecision(12)) !== n)
    ? Effect.fail(
        ToolRefusal.refuse(
          "An integer above 9007199254740991 has lost digits, so nothing was sent.",
          {
            hint: 'Send its digits in a string. If that is refused, ask the user to give the input the schema Digits from "#kit/openapi".'
          }
        )
      )
    : Effect.void
