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

/** A JSON Schema `pattern`, served exactly as it is written here. */
export const matches = (pattern: string): SchemaAST.Filter<string> =>
  Schema.isPattern(new RegExp(pattern, "u"), { toJsonSchema: () => ({ pattern }) })
