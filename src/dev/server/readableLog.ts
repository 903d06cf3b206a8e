import { Option } from "effect"
import { stripVTControlCharacters } from "node:util"
import { parseJson, record } from "../../kit/internal/json.ts"

/** These frames would bury the ones that the user can open. */
const FOREIGN_FRAME = /^\s+at .*(\.effect-mcp-dev|node:internal|devHost\.js)[^{]*$/

const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value))

/** Without a terminal, the HTTP server logs JSON, which is for a collector and not for a person. */
const fromJson = (line: string): string | undefined => {
  const { annotations, cause, fiberId, level, message } = record(
    line[0] === "{" && Option.getOrUndefined(parseJson(line))
  )
  if (fiberId === undefined) return line
  const fields = record(annotations)
  // `dev` has its own lines for these.
  if (message === "Listening" || message === "Stopping") return undefined
  const isRefused = Number(fields["status"]) >= 400 && fields["method"] !== "GET"
  const isMcp = "rpc" in fields || fields["path"] === "/mcp"
  if (message === "Request" && isMcp && !isRefused) return undefined
  const words = [message].flat().map(show)
  const pairs = Object.entries(fields).map(([name, value]) => `${name}=${show(value)}`)
  return [[level, ...words, ...pairs].join(" "), cause].filter(Boolean).join("\n")
}

/** What is worth showing of a line that a server has logged. */
export const readableLog = (line: string): ReadonlyArray<string> =>
  (fromJson(stripVTControlCharacters(line))?.split("\n") ?? []).filter(
    (each) => !FOREIGN_FRAME.test(each)
  )
