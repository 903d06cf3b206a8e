/** An HTTP reply as a tool result. It is never checked against the description, so none of it is lost. */
import { STATUS_CODES } from "node:http"
import { Duration, Effect, Option, Predicate, Result, Stream } from "effect"
import { McpSchema } from "effect/ai"
import type { HttpClientError, HttpClientResponse } from "effect/http"
import * as ToolFailure from "../ToolFailure.ts"
import { ToolRefusal } from "../ToolRefusal.ts"
import type { Keyring, Presented } from "./Credential.ts"
import { mayBeRounded } from "./exactNumbers.ts"
import * as Exchange from "./Exchange.ts"

type Response = HttpClientResponse.HttpClientResponse

// Replacing a short secret, such as "demo", would damage data that only happens to contain it.
const shortestRedactedInData = 8
const excerptLength = 2000

/** The body, read no further than the first chunk past `limit`. */
export const read = (
  response: Response,
  limit: number
): Effect.Effect<Uint8Array, HttpClientError.HttpClientError> =>
  Effect.suspend(() => {
    let size = 0
    return response.stream.pipe(
      Stream.takeUntil((chunk) => (size += chunk.length) > limit),
      Stream.mkUint8Array,
      Effect.catchReason("HttpClientError", "EmptyBodyError", () => Effect.succeed(Buffer.of()))
    )
  })

export const statusLine = ({ status }: Response): string =>
  `${status} ${STATUS_CODES[status] ?? ""}`.trim()

const codeOf = (error: unknown): string | undefined => {
  const inner = Predicate.hasProperty(error, "cause") ? codeOf(error.cause) : undefined
  return inner ?? (Predicate.hasProperty(error, "code") ? String(error.code) : undefined)
}

/** A code such as ECONNREFUSED. The error's message would show the URL, which may hold a key. */
export const describeFailure = (error: HttpClientError.HttpClientError): string =>
  codeOf(error) ?? error.reason._tag

/** Undefined for text that is no JSON, or that holds a number which parsing would round. */
const parseExactly = (text: string): unknown =>
  Result.getOrUndefined(
    Result.try(() => {
      const value: unknown = JSON.parse(text)
      return mayBeRounded(value) ? undefined : value
    })
  )

const textResult = (text: string, value?: unknown) =>
  new McpSchema.CallToolResult({
    content: [{ type: "text", text }],
    // Before revision 2026-07-28, structured content has to be an object.
    ...(value !== undefined && {
      structuredContent: Predicate.isObject(value) ? value : { result: value }
    })
  })

const describeEmpty = (response: Response) => {
  const headersAreTheAnswer = ["HEAD", "OPTIONS"].includes(response.request.method)
  const headers = Object.entries(response.headers)
    .filter(([name]) => (headersAreTheAnswer ? name !== "set-cookie" : name === "location"))
    .map(([name, value]) => `${name}: ${value}`)
  return [statusLine(response), ...headers].join("\n")
}

export const toResult = (
  response: Response,
  data: Uint8Array,
  keyring: Keyring
): McpSchema.CallToolResult => {
  const redact = (text: string) => keyring.redact(text, shortestRedactedInData)
  if (data.length === 0) return textResult(redact(describeEmpty(response)))

  const contentType = response.headers["content-type"]?.toLowerCase() ?? ""
  const mimeType = contentType.replace(/\s*;.*/, "")
  const charset = /charset="?([^";\s]+)/.exec(contentType)?.[1]
  if (/^$|^text\/|[/+.-](json|jsonl|ndjson|xml|yaml|javascript|urlencoded)$/.test(mimeType)) {
    const decoded = Result.try(() => new TextDecoder(charset, { fatal: true }).decode(data))
    if (Result.isSuccess(decoded)) {
      const text = redact(decoded.success)
      return textResult(text, /[/+]json$/.test(mimeType) ? parseExactly(text) : undefined)
    }
  }
  if (mimeType.startsWith("image/")) {
    return new McpSchema.CallToolResult({ content: [{ type: "image", data, mimeType }] })
  }
  const resource = {
    uri: redact(response.request.url.replace(/\?.*/, "")),
    mimeType: mimeType || "application/octet-stream",
    blob: data
  }
  return new McpSchema.CallToolResult({ content: [{ type: "resource", resource }] })
}

/** What to tell an agent about a call whose outcome is unknown. */
export const beforeRepeating = (method: string): string =>
  Exchange.isIdempotent(method)
    ? "Try again later."
    : "The change may have been made: check before you send it again."

const remedy = (response: Response, credentials: ReadonlyArray<Presented>): string => {
  const { status } = response
  const variables = credentials.flatMap((credential) => credential.variables).join(" and ")
  if (status === 401 || status === 403) {
    return variables === ""
      ? "No credential was sent. Ask the user to set one: .env.example lists the variables."
      : `Ask the user to check ${variables}: the credential must be valid and allow this operation.`
  }
  if (status === 404 || status === 410) return "Check the ids and names in the arguments."
  if (status === 409 || status === 412)
    return "Read the item again, and repeat the change only if it is still needed."
  if (status === 429 || status === 503) return "Try again later."
  if (status >= 500) return `The fault is in the API. ${beforeRepeating(response.request.method)}`
  if (status >= 400) return "Correct the arguments as the reply says."
  return "The redirect could not be followed. Ask the user to check the base URL."
}

const inSeconds = (wait: Duration.Duration) => {
  const seconds = Math.ceil(Duration.toSeconds(wait))
  return seconds === 1 ? "1 second" : `${seconds} seconds`
}

export const toRefusal = Effect.fnUntraced(function* (
  api: string,
  response: Response,
  keyring: Keyring,
  credentials: ReadonlyArray<Presented>
): Effect.fn.Return<ToolRefusal> {
  // Read well past the excerpt, so that a secret at its end is whole when it is looked for.
  const data = yield* Effect.orElseSucceed(read(response, 32 * excerptLength), () => Buffer.of())
  const text = keyring.redact(new TextDecoder().decode(data)).trim()
  const excerpt = text === "" ? "" : `: ${ToolFailure.truncate(text, excerptLength)}`
  const stop = /[.!?…]$/.test(excerpt) ? "" : "."
  const hint = Option.match(yield* Exchange.retryAfter(response), {
    onNone: () => remedy(response, credentials),
    onSome: (wait) => `Try again in ${inSeconds(wait)}.`
  })
  return ToolRefusal.refuse(`${api} answered ${statusLine(response)}${excerpt}${stop}`, { hint })
})
