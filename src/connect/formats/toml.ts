import { parse, patch, stringify } from "@decimalturn/toml-patch"
import { Result } from "effect"
import { record } from "../../kit/internal/json.ts"
import { lineEnd } from "../../project/files/lineEnds.ts"
import { type Format, withValue } from "./Format.ts"

/** The text with a `[parent.name]` section at its end, which is how people write a server. */
const withSection = (text: string, path: ReadonlyArray<string>, value: unknown) => {
  const header = path.map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))).join(".")
  // A nested table goes inline, since a header of its own would be read as a top-level one.
  const body = stringify(value, { bracketSpacing: false, inlineTableStart: 0 })
  const section = `[${header}]\n${body}`
  const gap = text.trim() === "" ? "" : text.endsWith("\n") ? "\n" : "\n\n"
  return text + (gap + section).replaceAll("\n", lineEnd(text))
}

export const toml: Format = {
  parse: (text) => parse(text),
  set: (text, path, value) => {
    if (path.length === 2 && value !== undefined) {
      // It does not parse if the server is there already, or if its parent is an inline table.
      const appended = withSection(text, path, value)
      if (Result.isSuccess(Result.try(() => parse(appended)))) return appended
    }
    const data = withValue(parse(text), path, value)
    const [table = ""] = path
    // The library would give a table that lost its last section a header of its own.
    const isLeftOver =
      Object.keys(record(record(data)[table])).length === 0 && !text.includes(`[${table}]`)
    return patch(text, isLeftOver ? withValue(data, [table], undefined) : data)
  }
}
