import { Predicate } from "effect"
import { applyEdits, modify, parse, type ParseError, printParseErrorCode } from "jsonc-parser"
import * as Plan from "../plan/Plan.ts"
import { UserError } from "../UserError.ts"

const BOM = /^\uFEFF/

/** Reads a JSON object as editors save it: with a BOM, comments or trailing commas. */
export const parseJson = (
  file: string,
  text: string
): Readonly<Record<string, unknown>> | UserError => {
  const errors: Array<ParseError> = []
  const value: unknown = parse(text.replace(BOM, " "), errors, { allowTrailingComma: true })
  const [error] = errors
  if (error === undefined && Predicate.isObject(value)) return value
  const cause = error
    ? `${printParseErrorCode(error.error)} on line ${text.slice(0, error.offset).split("\n").length}`
    : "it holds no object"
  return new UserError({ message: `${file} is not valid JSON: ${cause}.` })
}

/** Sets one key, or removes it for `undefined`, and leaves the rest of the text as it is. */
export const setJsonKey = (text: string, path: ReadonlyArray<string>, value: unknown): string => {
  const body = text.replace(BOM, "")
  const indent = /^[ \t]+(?=")/m.exec(body)?.[0] ?? "  "
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length }
  const edited = applyEdits(body, modify(body, [...path], value, { formattingOptions }))
  return text.slice(0, text.length - body.length) + edited
}

/** Adds the keys that a section of package.json lacks. A key that the user has set keeps its value. */
export const addToPackageJson = (
  section: string,
  entries: Readonly<Record<string, string>>
): Plan.Edit =>
  Plan.edit("package.json", (text = "") => {
    const json = parseJson("package.json", text)
    if (json instanceof UserError) return json
    return Object.entries(entries)
      .filter(([key]) => !Predicate.hasProperty(json[section], key))
      .reduce((edited, [key, value]) => setJsonKey(edited, [section, key], value), text)
  })
