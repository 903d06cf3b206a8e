import { Option, Predicate } from "effect"
import { parseJson, record } from "../../kit/internal/json.ts"
import type { Fields, Message as Whole } from "../../kit/testing/McpConnection.ts"
import type { DevEvent } from "../DevEvent.ts"

export type { Fields }

export type Message = Omit<Whole, "jsonrpc">

export type Id = string | number

export interface Request extends Message {
  readonly id: Id
  readonly method: string
}

const VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
export const SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"

/** The value of a text, or `undefined` if it is not JSON. */
export const parse = (text: string): unknown => Option.getOrUndefined(parseJson(text))

export const print = (message: Message): string => JSON.stringify({ jsonrpc: "2.0", ...message })

export const isMessage = (value: unknown): value is Message => record(value)["jsonrpc"] === "2.0"

export const isRequest = (message: Message): message is Request =>
  Predicate.isString(message.method) &&
  (Predicate.isString(message.id) || Number.isSafeInteger(message.id))

export const isResponse = (message: Message): boolean =>
  message.method === undefined && ("result" in message || "error" in message)

export const metaOf = ({ params }: Message): Fields => record(record(params)["_meta"])

/** From 2026-07-28, each request says this much of its client, in place of a handshake. */
export const clientMeta = (request: Message): Fields | undefined => {
  const meta = metaOf(request)
  const isOfClient = ([key]: [string, unknown]) => /\/(protocolVersion|client\w+)$/.test(key)
  return VERSION_KEY in meta
    ? Object.fromEntries(Object.entries(meta).filter(isOfClient))
    : undefined
}

/** The id of the request that a message cancels, if it does. */
export const cancelledId = ({ method, params }: Message): unknown =>
  method === "notifications/cancelled" ? record(params)["requestId"] : undefined

/** Sends a request of `dev`'s own to one server, as the client would. */
export type Ask = (method: string, params?: Fields) => Promise<Message | undefined>

const CALLS = new Set(["tools/call", "resources/read", "prompts/get"])

/** The line for a request that ran the user's code. */
export const callEvent = (
  { method, params }: Request,
  response: Message,
  text: string,
  startedAt: number
): DevEvent | undefined => {
  if (!CALLS.has(method)) return undefined
  const { name, uri } = record(params)
  return {
    type: "call",
    name: String(name ?? uri),
    ok: response.error === undefined && response.result?.["isError"] !== true,
    millis: performance.now() - startedAt,
    bytes: Buffer.byteLength(text)
  }
}
