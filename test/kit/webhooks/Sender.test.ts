import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { FakeCallback } from "#kit/webhooks/testing"
import * as Sender from "../../../src/kit/webhooks/Sender.ts"

// The resolver and the client are fakes: none of these addresses is contacted.
const sender = Effect.fnUntraced(function* (
  resolve: () => Array<string>,
  exempt: Array<string> = []
) {
  const callback = yield* FakeCallback.make({ resolve })
  const send = yield* Effect.provide(Sender.make(exempt), callback.options.network)
  const post = (url: string) =>
    send({ url, subscriptionId: "s", messageId: "m", secrets: [], body: {} }).pipe(
      Effect.match({ onSuccess: () => "sent", onFailure: ({ reason }) => reason })
    )
  return { post, sent: Effect.map(callback.soFar, (posts) => posts.map(({ url }) => url)) }
})

it.effect.each(
  `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.31.255.255 192.0.0.8 192.168.0.1 198.18.0.1
  203.0.113.5 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2001::1 2001:db8::1
  2002:a00:1:: fc00::1 fe80::1 ff02::1`.split(/\s+/)
)("sends nothing to %s, as a name's second address or as a literal", (address) =>
  Effect.gen(function* () {
    const { post, sent } = yield* sender(() => ["93.184.215.14", address])
    expect(yield* post("https://hooks.example.com/")).toBe("connection_refused")
    const host = address.includes(":") ? `[${address}]` : address
    expect(yield* post(`https://${host}/`)).toBe("connection_refused")
    expect(yield* sent).toEqual([])
  })
)

it.effect("sees through other spellings of an address", () =>
  Effect.gen(function* () {
    const { post, sent } = yield* sender(() => ["93.184.215.14"])
    for (const host of ["2130706433", "0x7f.1", "0177.0.0.1"]) yield* post(`https://${host}/`)
    expect(yield* sent).toEqual([])
  })
)

it.effect("checks at each delivery, and connects to the address that it checked", () =>
  Effect.gen(function* () {
    const answers = ["172.32.0.1", "2606:2800::1", "10.0.0.1"]
    const { post, sent } = yield* sender(() => [answers.shift()!])
    const outcomes = yield* Effect.replicateEffect(post("https://hooks.example.com:8443/a?b=c"), 3)
    expect(outcomes).toEqual(["sent", "sent", "connection_refused"])
    expect(yield* sent).toEqual([
      "https://172.32.0.1:8443/a?b=c",
      "https://[2606:2800::1]:8443/a?b=c"
    ])
  })
)

it.effect("exempts exactly the listed origin", () =>
  Effect.gen(function* () {
    const { post, sent } = yield* sender(() => ["127.0.0.1"], ["http://localhost:4000"])
    for (const origin of [
      "http://localhost:4000",
      "http://localhost:4001",
      "https://localhost:4000"
    ]) {
      yield* post(origin)
    }
    expect(yield* sent).toEqual(["http://127.0.0.1:4000/"])
  })
)
