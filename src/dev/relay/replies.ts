/** The replies that `dev` gives in a server's place, or adds to. */
import { setTimeout as sleep } from "node:timers/promises"
import { list, record } from "../../kit/internal/json.ts"
import { type Fields, revisions } from "../../kit/testing/McpConnection.ts"
import type { ServerProcess } from "../server/ServerProcess.ts"
import { LISTS, type Lists } from "./Lists.ts"
import { clientMeta, type Message, type Request } from "./messages.ts"

const INTERNAL_ERROR = -32603
const SERVER_INFO = { name: "create-effect-mcp-dev", version: "0.0.0" }
/** A log line can arrive after the response that was written later. */
const LOG_LAG_MILLIS = 20

/** Listed when no server has run yet, so that an agent has something to call. */
const ERROR_TOOL = {
  name: "dev_error",
  description: "This server is in development and does not start. Call this to see why.",
  inputSchema: { type: "object", additionalProperties: false },
  annotations: { readOnlyHint: true }
}

const isHandshake = ({ method }: Request): boolean =>
  method === "initialize" || method === "server/discover"

/** A client learns the capabilities once, and the next save may add the first prompt. */
const withEveryList = (result: Fields): Fields => {
  const own = record(result["capabilities"])
  const lists = Object.values(LISTS).map(({ kind }) => [
    kind,
    { ...record(own[kind]), listChanged: true }
  ])
  return { ...result, capabilities: { ...own, ...Object.fromEntries(lists) } }
}

const isInternalError = ({ error, result }: Message): boolean =>
  error?.code === INTERNAL_ERROR ||
  record(record(result?.["_meta"])["website.effect/toolError"])["kind"] === "internal"

/**
 * A server's response as the client gets it. A server keeps the cause of a defect from its callers,
 * but this caller is its developer, so what was logged during the call is added.
 */
export const amend = (
  request: Request,
  response: Message,
  defects?: { readonly server: ServerProcess; readonly since: number }
): Message | Promise<Message> => {
  const { error, result } = response
  if (result && isHandshake(request)) return { ...response, result: withEveryList(result) }
  if (!defects || !isInternalError(response)) return response
  return sleep(LOG_LAG_MILLIS).then(() => {
    const text = defects.server.logSince(defects.since)
    if (text === "") return response
    if (error) return { ...response, error: { ...error, message: `${error.message}\n${text}` } }
    const content = [...list(result?.["content"]), { type: "text", text }]
    return { ...response, result: { ...result, content } }
  })
}

const resultWithout = (request: Request, fault: string, lists: Lists): Fields | undefined => {
  const { method, params } = request
  const cache = clientMeta(request) && { ttlMs: 0, cacheScope: "private" }
  const listed = LISTS[method]
  if (listed) {
    const known = lists.get(method)
    if (!known) lists.doubt(listed.kind)
    return { ...cache, [listed.key]: known ?? (listed.kind === "tools" ? [ERROR_TOOL] : []) }
  }
  const capabilities = { completions: {}, logging: {}, resources: { subscribe: true } }
  switch (method) {
    case "initialize": {
      const [, ...withSessions] = revisions
      const asked = withSessions.find((each) => each === params?.["protocolVersion"])
      const protocolVersion = asked ?? withSessions[0]
      return withEveryList({ protocolVersion, capabilities, serverInfo: SERVER_INFO })
    }
    case "server/discover":
      return withEveryList({ ...cache, supportedVersions: revisions, capabilities })
    case "tools/call":
      return { content: [{ type: "text", text: fault }], isError: true }
    case "ping":
    case "logging/setLevel":
    case "resources/subscribe":
    case "resources/unsubscribe":
      return {}
  }
  return undefined
}

/** The response while there is no server. The client stays connected, and its calls say why. */
export const standIn = (request: Request, fault: string, lists: Lists): Message => {
  const { id } = request
  const result = resultWithout(request, fault, lists)
  if (result === undefined) return { id, error: { code: INTERNAL_ERROR, message: fault } }
  const stateless = clientMeta(request) && {
    resultType: "complete",
    _meta: { "io.modelcontextprotocol/serverInfo": SERVER_INFO }
  }
  return { id, result: { ...result, ...stateless } }
}
