import { Option, Predicate } from "effect"
import { parseJson } from "../../kit/json.ts"
import { list, record } from "../../kit/jsonSchemaNodes.ts"
import type { Fields, Message } from "../../kit/testing/McpConnection.ts"
import { isDeepStrictEqual } from "node:util"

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
 * The result of a tool, a resource or a prompt.
 * Text that only repeats structured content is left out.
 */
export const resultLines = ({
  content,
  contents,
  messages,
  structuredContent
}: Fields): ReadonlyArray<string> => [
  ...list(content ?? contents)
    .map(blockText)
    .filter(
      (text) =>
        structuredContent === undefined ||
        !isDeepStrictEqual(
          Option.getOrElse(parseJson(text), () => text),
          structuredContent
        )
    ),
  ...(structuredContent === undefined
    ? []
    : [
        Predicate.isString(structuredContent)
          ? structuredContent
          : JSON.stringify(structuredContent, null, 2)
      ]),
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
