import { Effect, Layer, Queue } from "effect"
import { HttpClient, HttpClientRequest, HttpClientResponse } from "effect/http"
import { Dns, NetAddress } from "effect/net"
import { KeyValueStore } from "effect/persistence"
import { deadline, type McpTestError } from "../../testing/JsonRpcPeer.ts"
import { DEFAULT_TIMEOUT, type Fields } from "../../testing/McpConnection.ts"
import * as Signature from "../Signature.ts"
import type * as Webhooks from "../Webhooks.ts"

/** A request that the server sent to the callback. */
export interface Post {
  /** With the address that was checked in place of the host. */
  readonly url: string
  readonly headers: Readonly<Record<string, string>>
  readonly text: string
  readonly body: Fields
}

/** Stands in for a subscriber's callback, and records what the server sends to it. */
export interface FakeCallback {
  /** The `delivery` of a subscription to it. */
  readonly delivery: { readonly mode: "webhook"; readonly url: string; readonly secret: string }
  /** For `Webhooks.routes`: no request leaves the process, and no file is written. */
  readonly options: Required<Webhooks.Options>
  /** The next request that it was sent, the challenge included. */
  readonly next: Effect.Effect<Post, McpTestError>
  /** The requests that were not taken yet. It does not wait. */
  readonly soFar: Effect.Effect<ReadonlyArray<Post>>
}

/** How the fake callback answers, and what its host name resolves to. */
export interface Options {
  /** Gives `undefined` for the usual answer: the echo of a challenge, or 200. */
  readonly respond?: (post: Post) => Effect.Effect<Response | undefined> | Response | undefined
  /** What every name resolves to. Default: a public address. */
  readonly resolve?: () => ReadonlyArray<string>
}

/** A subscriber's endpoint, with the resolver and the HTTP client that lead to it. */
export const make = Effect.fnUntraced(function* ({
  respond,
  resolve = () => ["93.184.215.14"]
}: Options = {}): Effect.fn.Return<FakeCallback> {
  const posts = yield* Queue.unbounded<Post>()
  const client = HttpClient.make(
    Effect.fnUntraced(function* (request, url) {
      const web = yield* Effect.orDie(HttpClientRequest.toWeb(request))
      const text = yield* Effect.promise(() => web.text())
      const post: Post = { url: url.href, headers: request.headers, text, body: JSON.parse(text) }
      const answer = respond?.(post)
      yield* Queue.offer(posts, post)
      const response = Effect.isEffect(answer) ? yield* answer : answer
      const usual = Response.json({ challenge: post.body["challenge"] })
      return HttpClientResponse.fromWeb(request, response ?? usual)
    })
  )
  const dns = Dns.make({
    lookup: () => Effect.sync(() => resolve().map(NetAddress.ipFromStringUnsafe))
  })

  return {
    delivery: {
      mode: "webhook",
      url: "https://hooks.example.com/a",
      secret: Signature.makeSecret()
    },
    options: {
      store: KeyValueStore.layerMemory,
      network: Layer.merge(
        Layer.succeed(HttpClient.HttpClient, client),
        Layer.succeed(Dns.Dns, dns)
      )
    },
    next: Effect.raceFirst(Queue.take(posts), deadline("a webhook", DEFAULT_TIMEOUT)),
    soFar: Queue.clear(posts)
  }
})
