/** A call that failed, as a refusal that names the cause and says what to do. */
import { Duration, Effect, Option, Predicate, Result } from "effect"
import type { HttpClientError, HttpClientResponse } from "effect/http"
import * as ToolFailure from "../ToolFailure.ts"
import * as Exchange from "./Exchange.ts"
import { statusLine } from "./statusLine.ts"

type Response = HttpClientResponse.HttpClientResponse

const excerptLength = 2000

/** What to tell an agent about a call whose outcome is unknown. */
export const beforeRepeating = (method: string): string =>
  Exchange.isIdempotent(method)
    ? "Try again later."
    : "The change may have been made: check before you send it again."

const codeOf = (error: unknown): string | undefined => {
  const inner = Predicate.hasProperty(error, "cause") ? codeOf(error.cause) : undefined
  return inner ?? (Predicate.hasProperty(error, "code") ? String(error.code) : undefined)
}

/** A code such as ECONNREFUSED. The error's message would show the URL, which may hold a key. */
export const describeFailure = (error: HttpClientError.HttpClientError): string =>
  codeOf(error) ?? error.reason._tag

/** What the user must do about a failure that no later attempt gets past. */
export const fixFor = (code: string): string | undefined => {
  if (/SELF_SIGNED|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)|CERT_UNTRUSTED/.test(code)) {
    return "If a private certificate authority signed the certificate, set NODE_EXTRA_CA_CERTS to that authority's PEM file before Node starts."
  }
  if (code.includes("CERT")) return "Check the address: its certificate is not valid."
  if (code.startsWith("PROXY_"))
    return "Check the proxy in HTTPS_PROXY or HTTP_PROXY, or list the host in NO_PROXY."
  return undefined
}

export const ofConnection = (
  error: HttpClientError.HttpClientError,
  hint: string
): ToolFailure.ToolRefusal => {
  const code = describeFailure(error)
  const fix = fixFor(code)
  return ToolFailure.ToolRefusal.refuse(
    `The connection to ${new URL(error.request.url).origin} failed (${code}).`,
    { hint: fix === undefined ? hint : `Tell the user: ${fix}` }
  )
}

export interface Call {
  /** What errors call the API. */
  readonly api: string
  readonly baseUrlVariable: string
  /** Of the first request, before any redirect. */
  readonly method: string
  /** The remedy when the API does not accept the credentials. */
  readonly credentialAdvice: string
  readonly redact: (text: string) => string
}

const remedy = ({ headers, request, status }: Response, call: Call): string => {
  if (status === 401 || status === 403) return call.credentialAdvice
  if (status === 404 || status === 410) return "Check the ids and names in the arguments."
  if (status === 407) return `Tell the user: ${fixFor("PROXY_407")}`
  if (status === 409 || status === 412)
    return "Read the item again, and repeat the change only if it is still needed."
  if (status === 429 || status === 503) return "Try again later."
  if (status >= 500) return `The fault is in the API. ${beforeRepeating(request.method)}`
  if (status >= 400) return "Correct the arguments as the reply says."
  const target = headers.location && URL.parse(headers.location, request.url)
  const address = target
    ? ` to ${call.redact(target.origin + target.pathname + target.search)}`
    : ""
  const outcome = Exchange.isIdempotent(call.method) ? "" : ` ${beforeRepeating(call.method)}`
  return `The redirect${address} was not followed.${outcome} If the API has moved, ask the user to correct ${call.baseUrlVariable} or the tool's path.`
}

const inSeconds = (wait: Duration.Duration) => {
  const seconds = Math.ceil(Duration.toSeconds(wait))
  return seconds === 1 ? "1 second" : `${seconds} seconds`
}

export const ofReply = Effect.fnUntraced(function* (
  response: Response,
  call: Call
): Effect.fn.Return<ToolFailure.ToolRefusal> {
  // Read well past the excerpt, so that a secret at its end is whole when it is looked for.
  const reading = Exchange.read(response, 32 * excerptLength)
  const data = yield* Effect.orElseSucceed(reading, () => Uint8Array.of())
  const decoded = Result.try(() => new TextDecoder(Exchange.charsetOf(response)).decode(data))
  const text = call.redact(Result.getOrElse(decoded, () => "")).trim()
  const excerpt = text === "" ? "" : `: ${ToolFailure.truncate(text, excerptLength)}`
  const stop = /[.!?…]$/.test(excerpt) ? "" : "."
  const hint =
    response.request.method === call.method
      ? Option.match(yield* Exchange.retryAfter(response), {
          onNone: () => remedy(response, call),
          onSome: (wait) => `Try again in ${inSeconds(wait)}.`
        })
      : `That answers the request for the result, after a 303. ${beforeRepeating(call.method)}`
  return ToolFailure.ToolRefusal.refuse(
    `${call.api} answered ${statusLine(response)}${excerpt}${stop}`,
    {
      hint
    }
  )
})
