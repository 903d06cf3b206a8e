import * as NodeDns from "@effect/platform-node/NodeDns"
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import { Clock, Data, Duration, Effect, Layer, Predicate, Result, Stream } from "effect"
import { HttpClient, type HttpClientError, HttpClientRequest } from "effect/http"
import { Dns, NetAddress } from "effect/net"
import type { DeliveryError } from "../events/Wire.ts"
import { isPublicAddress } from "./isPublicAddress.ts"
import * as Signature from "./Signature.ts"

export interface Post {
  readonly url: string
  readonly subscriptionId: string
  /** The same for every attempt at one message. */
  readonly messageId: string
  readonly secrets: ReadonlyArray<string>
  readonly body: object
}

export class PostFailed extends Data.TaggedError("PostFailed")<{
  readonly reason: DeliveryError
  readonly status?: number
}> {}

/** Signs and sends one attempt. It succeeds, with the start of the reply, only on a 2xx status. */
export type Send = (post: Post) => Effect.Effect<string, PostFailed>

const TIMEOUT = Duration.seconds(5)
const MAX_REPLY_BYTES = 4096

/** Node's own client follows no redirect, and checks the certificate against the Host header. */
export const layerNetwork: Layer.Layer<Dns.Dns | HttpClient.HttpClient> = Layer.merge(
  NodeDns.layer,
  // Under the 5 seconds after which Node's server closes an idle connection.
  NodeHttpClient.layerNodeHttpOptions({ keepAlive: true, timeout: 4000 })
)

const unreachable = (): PostFailed => new PostFailed({ reason: "connection_refused" })

const transportFailure = ({ reason: { cause } }: HttpClientError.HttpClientError): PostFailed =>
  Predicate.hasProperty(cause, "code") && /CERT|SSL|TLS|SIGNATURE|EPROTO/.test(String(cause.code))
    ? new PostFailed({ reason: "tls_error" })
    : unreachable()

/** Reading a short reply to its end lets the connection be used again. */
const readStart = <E>(stream: Stream.Stream<Uint8Array, E>): Effect.Effect<string> => {
  const chunks: Array<Uint8Array> = []
  let bytes = 0
  return Stream.runForEachWhile(stream, (chunk) => {
    chunks.push(chunk)
    bytes += chunk.length
    return Effect.succeed(bytes < MAX_REPLY_BYTES)
  }).pipe(
    Effect.ignore,
    Effect.map(() => Buffer.concat(chunks).toString())
  )
}

export const make = Effect.fnUntraced(function* (
  exemptOrigins: ReadonlyArray<string>
): Effect.fn.Return<Send, never, Dns.Dns | HttpClient.HttpClient> {
  const dns = yield* Dns.Dns
  const client = HttpClient.withScope(yield* HttpClient.HttpClient)

  const checkedAddresses = Effect.fnUntraced(function* (url: URL) {
    const literal = NetAddress.ipFromString(url.hostname.replace(/^\[|\]$/g, ""))
    const addresses = Result.isSuccess(literal)
      ? [literal.success]
      : yield* Effect.mapError(dns.lookup(url.hostname), unreachable)
    const isAllowed =
      exemptOrigins.includes(url.origin) ||
      (url.protocol === "https:" && addresses.every(isPublicAddress))
    return isAllowed ? addresses : yield* unreachable()
  })

  /** The request names the address that was checked, so no second lookup can change it. */
  const postTo = Effect.fnUntraced(function* (
    address: NetAddress.IpAddress,
    url: URL,
    headers: Record<string, string>,
    body: Uint8Array
  ) {
    const pinned = new URL(url)
    pinned.hostname = NetAddress.formatUrlHost(address)
    const request = HttpClientRequest.post(pinned.href, {
      headers: { ...headers, host: url.host }
    }).pipe(HttpClientRequest.bodyUint8Array(body, "application/json"))
    const { status, stream } = yield* Effect.mapError(client.execute(request), transportFailure)
    const reply = yield* readStart(stream)
    if (status >= 200 && status < 300) return reply
    return yield* new PostFailed({ reason: status >= 500 ? "http_5xx" : "http_4xx", status })
  }, Effect.scoped)

  return Effect.fnUntraced(
    function* (post: Post) {
      const url = new URL(post.url)
      const addresses = yield* checkedAddresses(url)
      const message = {
        id: post.messageId,
        timestamp: String(Math.floor((yield* Clock.currentTimeMillis) / 1000)),
        body: Buffer.from(JSON.stringify(post.body))
      }
      const headers = {
        "webhook-id": message.id,
        "webhook-timestamp": message.timestamp,
        "webhook-signature": post.secrets
          .map((secret) => Signature.sign(secret, message))
          .join(" "),
        "x-mcp-subscription-id": post.subscriptionId
      }
      for (const address of addresses) {
        const result = yield* Effect.result(postTo(address, url, headers, message.body))
        if (Result.isSuccess(result)) return result.success
        if (result.failure.reason !== "connection_refused") return yield* result.failure
      }
      return yield* unreachable()
    },
    Effect.timeoutOrElse({
      duration: TIMEOUT,
      orElse: () => new PostFailed({ reason: "timeout" })
    }),
    // A span would record the callback's URL, which may hold a secret, and send
    // our trace ids to it.
    Effect.provideService(HttpClient.TracerDisabledWhen, () => true)
  )
})
