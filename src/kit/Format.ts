/** Checks for strings that are served as a JSON Schema `format` or `pattern`. */
import { Schema } from "effect"
import type { SchemaAST } from "effect"

const DATE = /^\d{4}-\d{2}-\d{2}$/u
const TIME = /^[T ]([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/iu
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/iu

// `Date` alone is too lenient: it reads "1" as a year and February 30 as a day in March.
const isCalendarDay = (text: string): boolean =>
  DATE.test(text) && new Date(text).toJSON()?.startsWith(text) === true

const formats = {
  date: { expected: "a date such as 2025-01-31", test: isCalendarDay },
  "date-time": {
    expected: "a date and time with an offset, such as 2025-01-31T09:30:00Z",
    test: (text: string) => isCalendarDay(text.slice(0, 10)) && TIME.test(text.slice(10))
  },
  uri: {
    expected: "an absolute URL such as https://example.com/page",
    test: (text: string) => !/\s/u.test(text) && URL.canParse(text)
  },
  uuid: { expected: "a UUID", test: (text: string) => UUID.test(text) }
}

const check = (format: keyof typeof formats): SchemaAST.Filter<string> =>
  Schema.makeFilter(formats[format].test, {
    expected: formats[format].expected,
    toJsonSchema: () => ({ format })
  })

/** A calendar day, such as `2025-01-31`. */
export const isDate = (): SchemaAST.Filter<string> => check("date")

/** An RFC 3339 date and time, such as `2025-01-31T09:30:00+01:00`. */
export const isDateTime = (): SchemaAST.Filter<string> => check("date-time")

/** An absolute URL of any scheme. */
export const isUrl = (): SchemaAST.Filter<string> => check("uri")

/** A UUID of any version. */
export const isUuid = (): SchemaAST.Filter<string> => check("uuid")

const PATTERN_MILLIS = 1000
const TOO_SLOW = "It took too long to check this text against its pattern"

let sandbox: { run?: () => boolean } | undefined

/** Only `node:vm` can stop a regular expression. Workers has a time limit of its own instead. */
const runWithin = (timeout: number, run: () => boolean): boolean | undefined => {
  const vm = globalThis.process?.getBuiltinModule?.("node:vm")
  if (vm === undefined) return run()
  try {
    sandbox ??= vm.createContext()
    return vm.runInContext("run()", Object.assign(sandbox, { run }), { timeout })
  } catch (error) {
    return Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? undefined : run()
  }
}

/**
 * A JSON Schema `pattern`, served exactly as it is written here. A text on which the pattern
 * backtracks for over a second is refused.
 */
export const matches = (pattern: string): SchemaAST.Filter<string> => {
  const regExp = new RegExp(pattern, "u")
  // The texts of one input are checked in one go, and share the time.
  let spent = 0
  const test = (text: string): boolean | string => {
    if (spent >= PATTERN_MILLIS) return TOO_SLOW
    if (spent === 0) queueMicrotask(() => (spent = 0))
    const answer = runWithin(PATTERN_MILLIS, () => {
      const start = performance.now()
      const isMatch = regExp.test(text)
      spent += performance.now() - start
      return isMatch
    })
    if (answer === undefined) spent = PATTERN_MILLIS
    return answer ?? TOO_SLOW
  }
  const { annotations } = Schema.isPattern(regExp, { toJsonSchema: () => ({ pattern }) })
  return Schema.makeFilter(test, annotations)
}
