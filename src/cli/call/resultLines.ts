import { Option, Predicate } from "effect"
import { isDeepStrictEqual } from "node:util"
import { list, parseJson, record } from "../../kit/internal/json.ts"
import type { Fields, Message } from "../../kit/testing/McpConnection.ts"

/** Text as it is; for anything else, what it is. `--json` has the bytes. */
const blockText = (value: unknown): string => {
  const block = record(record(value)["resource"] ?? value)
  const { blob, data = blob, mimeType = "binary", text, type, uri } = block
  if (Predicate.isString(text)) return text
  return Predicate.isString(data)
    ? `[${mimeType}, ${Buffer.byteLength(data, "base64")} bytes]`
    : `[${type} ${uri}]`
}

/**
 * Text that only repeats structured content is left out. Before 2026-07-28 that content must be an
 * object, so servers wrap anything else as `{ result }`, and the text holds it bare.
 */
const contentLines = (texts: ReadonlyArray<string>, structured: unknown): ReadonlyArray<string> => {
  if (structured === undefined) return texts
  const repeats = (value: unknown) => (text: string) =>
    text === value ||
    isDeepStrictEqual(
      Option.getOrElse(parseJson(text), () => text),
      value
    )
  // An imported API's reply headers have a text of their own.
  const { _headers, ...body } = record(structured)
  const { result, ...rest } = body
  const whole = _headers !== undefined && texts.some(repeats(body)) ? body : structured
  const value = Object.keys(rest).length === 0 && texts.some(repeats(result)) ? result : whole
  return [
    ...texts.filter(Predicate.not(repeats(value))),
    Predicate.isString(value) ? value : JSON.stringify(value, null, 2)
  ]
}

/** The result of a tool, a resource or a prompt. */
export const resultLines = ({
  content,
  contents,
  messages,
  structuredContent
}: Fields): ReadonlyArray<string> => [
  ...contentLines(list(content ?? contents).map(blockText), structuredContent),
  ...list(messages)
    .map(record)
    .map((message) => `${message["role"]}: ${blockText(message["content"])}`)
]

/** A progress or log notification in one line. */
export const notificationLine = ({ method, params = {} }: Message): string | undefined => {
  const { data, level, message = "", progress, total } = params
  if (method === "notifications/progress")
    return `[${progress}${total === undefined ? "" : `/${total}`}] ${message}`.trimEnd()
  return method === "notifications/message"
    ? `[${level}] ${Predicate.isString(data) ? data : JSON.stringify(data)}`
    : undefined
}
