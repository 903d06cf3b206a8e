import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { HttpHarness } from "#kit/http/testing"
import { Sessions } from "../../../src/kit/http/Sessions.ts"
import { app, initialize, rpc, send, statusOf } from "./app.ts"

const open = Effect.fnUntraced(function* (http: HttpHarness.HttpHarness, id: string) {
  const token = http.signIn({ id })
  const { headers } = yield* send(http, { token, body: initialize("2025-03-26") })
  return { token, headers: { "mcp-session-id": headers["mcp-session-id"]! }, body: rpc("ping") }
})

it.live("a session belongs to the caller who opened it, who can end it", () =>
  Effect.gen(function* () {
    const http = yield* HttpHarness.make(app)
    const session = yield* open(http, "owner")
    const stranger = { ...session, token: http.signIn({ id: "stranger" }) }
    const asStateless = { ...session.headers, "mcp-protocol-version": "2026-07-28" }

    expect(yield* statusOf(http, stranger)).toBe(404)
    expect(yield* statusOf(http, { ...stranger, method: "DELETE" })).toBe(404)
    expect(yield* statusOf(http, { ...stranger, method: "DELETE", headers: asStateless })).toBe(400)
    expect(yield* statusOf(http, { ...session, token: http.signIn({ id: "owner" }) })).toBe(200)
    expect(yield* statusOf(http, { ...session, method: "DELETE" })).toBe(204)
    expect(yield* statusOf(http, session)).toBe(404)
  })
)

it.live("at the cap, a flood displaces its sender's sessions only", () =>
  Effect.gen(function* () {
    const http = yield* HttpHarness.make(app, { env: { MCP_MAX_SESSIONS: "3" } })
    const quiet = yield* open(http, "quiet")
    const flood = yield* Effect.replicateEffect(open(http, "loud"), 10)

    expect(yield* statusOf(http, quiet)).toBe(200)
    expect(yield* Effect.forEach(flood.slice(-3), (session) => statusOf(http, session))).toEqual([
      404, 200, 200
    ])
  })
)

it.live("a session with a call in flight is never displaced", () =>
  Effect.gen(function* () {
    const http = yield* HttpHarness.make(app, { env: { MCP_MAX_SESSIONS: "1" } })
    const client = yield* http.connect({ token: http.signIn() })
    yield* client.startRequest("tools/call", { name: "hang" })
    yield* client.request("ping")
    const refused = yield* send(http, { token: http.signIn({ id: "other" }) })

    expect(refused.status).toBe(503)
    expect(yield* client.request("ping")).toEqual({})
  })
)

it.live("an initialize request that would be costly to keep is refused", () =>
  Effect.gen(function* () {
    const http = yield* HttpHarness.make(app)
    const body = { ...initialize(), padding: "x".repeat(70_000) }

    expect(yield* statusOf(http, { token: http.signIn(), body })).toBe(413)
  })
)

it("the longest unused session gives way first", () => {
  const sessions = new Sessions(3)
  for (const id of ["a", "b", "c"]) sessions.add("owner", id)
  sessions.use("owner", "a", 1)
  sessions.use("owner", "a", -1)

  expect([sessions.isFull, sessions.evict(), sessions.isFull]).toEqual([true, "b", false])
})
