import { Effect, Predicate } from "effect"
import { ToolRefusal } from "../ToolRefusal.ts"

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
            hint: "Ask the user to make that input a Schema.String in the tool's file."
          }
        )
      )
    : Effect.void
