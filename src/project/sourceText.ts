/** Just enough reading of TypeScript to tell code from comments and strings. */
import { Option, Schema } from "effect"

const COMMENT = String.raw`\/\/[^\r\n]*|\/\*[^]*?(?:\*\/|$)`
const STRING = /"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^])*'|`(?:[^`\\]|\\[^])*`/.source
const COMMENT_OR_STRING = new RegExp(`(${COMMENT})|${STRING}`, "g")

/** The text with its comments blanked out, so that offsets stay the same. */
export const withoutComments = (text: string): string =>
  text.replace(COMMENT_OR_STRING, (match, comment) =>
    comment === undefined ? match : match.replace(/[^\r\n]/g, " ")
  )

const parseString = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.String))

/** Finds the string literals that directly follow `marker` in code. */
export const stringsAfter = (marker: RegExp): ((text: string) => Array<string>) => {
  const pattern = new RegExp(
    `${COMMENT}|${STRING}|(?:${marker.source})\\s*(?<literal>${STRING})`,
    "g"
  )
  return (text) =>
    [...text.matchAll(pattern)].flatMap(({ groups }) => {
      const literal = groups?.["literal"]
      if (literal === undefined) return []
      const inner = literal.slice(1, -1)
      return inner.includes("\\") ? Option.getOrElse(parseString(literal), () => inner) : inner
    })
}
