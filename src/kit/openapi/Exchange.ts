/** Sends a request and reads its reply: follows redirects, and repeats it while the API is busy. */
import { Clock, Duration, Effect, Option, Result, type Scope, Stream } from "effect"
import { FetchHttpClient, Headers, HttpBody, HttpClient, HttpClientRequest } from "effect/http"
import type { HttpClientError, HttpClientResponse } from "effect/http"

type Request = HttpClientRequest.HttpClientRequest
type Response = HttpClientResponse.HttpClientResponse

export interface Options {
  /** Tells which query values must not reach another origin. */
  readonly isSecret?: (text: string) => boolean
  readonly followRedirects?: boolean
}

const maxRedirects = 5
const maxRetries = 2
const maxRetryWait = Duration.seconds(10)

export const isIdempotent = (method: string): boolean => method !== "POST" && method !== "PATCH"

export const isWebUrl = (url: URL): boolean =>
  /^https?:$/.test(url.protocol) && url.username === "" && url.password === ""

// Effect's followRedirects would take an API key in a header of its own to any origin.
const redirected = (request: Request, response: Response, { isSecret }: Options) => {
  const { status, headers } = response
  if (![301, 302, 303, 307, 308].includes(status) || !headers.location) return undefined
  // As a GET it would not write, and as a POST it might write twice.
  if (status < 303 && request.method === "POST") return undefined
  const url = URL.parse(headers.location, request.url)
  if (url === null || !isWebUrl(url)) return undefined

  let next = request
  if (url.origin !== new URL(request.url).origin) {
    // A server that moved often repeats the query, with the key in it.
    url.search = url.search
      .slice(1)
      .split("&")
      .filter((pair) => !isSecret?.(new URLSearchParams(pair).values().next().value ?? ""))
      .join("&")
    next = HttpClientRequest.updateHeaders(request, (all) =>
      Headers.fromInput({ accept: all.accept, "content-type": all["content-type"] })
    )
  }
  const becomesGet = status === 303 && request.method !== "HEAD"
  return HttpClientRequest.modify(next, {
    url: url.href,
    ...(becomesGet && { method: "GET", body: HttpBody.empty })
  })
}

/** How long the reply asks us to wait before the next request. */
export const retryAfter = (response: Response): Effect.Effect<Option.Option<Duration.Duration>> =>
  Effect.map(Clock.currentTimeMillis, (now) =>
    Headers.parseRetryAfter(response.headers["retry-after"] ?? "").pipe(
      Result.map((value) => Headers.retryAfterDelay(value, now)),
      Result.getSuccess
    )
  )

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
      Effect.catchReason("HttpClientError", "EmptyBodyError", () => Effect.succeed(Uint8Array.of()))
    )
  })

export const charsetOf = ({ headers }: Response): string | undefined =>
  /charset=["']?([^"';,\s]+)/i.exec(headers["content-type"] ?? "")?.[1]

export const send = Effect.fnUntraced(
  function* (
    client: HttpClient.HttpClient,
    first: Request,
    options: Options
  ): Effect.fn.Return<Response, HttpClientError.HttpClientError, Scope.Scope> {
    let request = first
    let redirects = 0
    let retries = 0
    while (true) {
      const response = yield* HttpClient.withScope(client).execute(request)
      const next =
        options.followRedirects === false ? undefined : redirected(request, response, options)
      if (next !== undefined && redirects++ < maxRedirects) {
        request = next
        continue
      }
      const isBusy = response.status === 429 || response.status === 503
      if (!isBusy || !isIdempotent(request.method) || retries === maxRetries) return response
      const backoff = Duration.millis(250 * 2 ** retries++)
      const wait = Option.getOrElse(yield* retryAfter(response), () => backoff)
      if (Duration.isGreaterThan(wait, maxRetryWait)) return response
      yield* Effect.sleep(wait)
    }
  },
  Effect.provideService(FetchHttpClient.RequestInit, {
    redirect: "manual",
    // What Node sends. Workers sends none, and APIs such as GitHub's refuse a request without one.
    headers: { "user-agent": "node" }
  }),
  // A span would record the URL and headers, with their keys, and add trace headers of its own.
  Effect.provideService(HttpClient.TracerDisabledWhen, () => true)
)
