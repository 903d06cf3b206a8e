import { Predicate } from "effect"
import { record } from "../../internal/json.ts"
import type { Fields } from "../JsonRpcPeer.ts"

/** Text that a header cannot carry as it is goes in base64. */
const headerValue = (text: string): string =>
  /^[ -~]*$/.test(text) && text.trim() === text && !text.startsWith("=?base64?")
    ? text
    : `=?base64?${Buffer.from(text).toString("base64")}?=`

/** The arguments whose schemas ask, with `x-mcp-header`, to be repeated in a header. */
const mirrored = (schema: unknown, value: unknown): Array<[string, string]> => {
  const { properties, "x-mcp-header": name } = record(schema)
  if (Predicate.isNullish(value)) return []
  if (Predicate.isString(name)) return [[`mcp-param-${name}`, headerValue(String(value))]]
  return Object.entries(record(value)).flatMap(([key, each]) =>
    mirrored(record(properties)[key], each)
  )
}

/** From 2026-07-28 on, a request repeats in its headers what a gateway would route by. */
export const routingHeaders = (
  method: string,
  params: Fields,
  inputSchemas: ReadonlyMap<unknown, unknown>
): Record<string, string> => {
  const name =
    params[method === "resources/read" ? "uri" : method.startsWith("tasks/") ? "taskId" : "name"]
  const isNamed = /^(tools\/call|prompts\/get|resources\/read|(events|tasks)\/.+)$/.test(method)
  return {
    "mcp-method": method,
    ...(isNamed && Predicate.isString(name) ? { "mcp-name": headerValue(name) } : {}),
    ...Object.fromEntries(
      method === "tools/call" ? mirrored(inputSchemas.get(name), params["arguments"]) : []
    )
  }
}
