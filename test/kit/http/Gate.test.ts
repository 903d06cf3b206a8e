import { describe, expect, it } from "@effect/vitest"
import { Context, Effect, Layer, Redacted } from "effect"
import { HttpRouter, HttpServerResponse } from "effect/http"
import { TestClock } from "effect/testing"
import { createHash } from "node:crypto"
import { Routes, TokenVerifier } from "#kit/http"
import { clientAddress } from "../../../src/kit/http/clientAddress.ts"
import { HttpHarness } from "#kit/http/testing"
import { verifier } from "../../../fixtures/recipes/api-keys.ts"
import { me } from "../../../fixtures/recipes/me.ts"
import { app, captureLogs, initialize, rpc, send, statusOf } from "./app.ts"

describe("Host and Origin", () => {
  const env = {
    MCP_AUTH: "none",
    MCP_PUBLIC_URL: "https://mcp.example/mcp",
    MCP_ALLOWED_HOSTS: "internal.example",
    MCP_ALLOWED_ORIGINS: "https://app.example"
  }

  it.live("admit only what is configured", () =>
    Effect.gen(function* () {
      const http = yield* HttpHarness.make(app, { env })
      for (const [headers, status] of [
        [{ host: "127.0.0.1:3000" }, 200],
        [{ host: "[::1]:3000" }, 200],
        [{ host: "MCP.example" }, 200],
        [{ host: "internal.example:8080" }, 200],
        [{ host: "other.example" }, 403],
        [{ host: "127.0.0.1.other.example" }, 403],
        [{ host: "192.0.2.1" }, 403],
        [{ host: "other.example", origin: "http://other.example" }, 403],
        [{ origin: "http://localhost" }, 200],
        [{ origin: "https://mcp.example", host: "mcp.example" }, 200],
        [{ origin: "http://mcp.example", host: "mcp.example" }, 403],
        [{ origin: "https://app.example" }, 200],
        [{ origin: "https://app.example.other.example" }, 403],
        [{ origin: "http://localhost:8080" }, 403],
        [{ origin: "null" }, 403]
      ] as const) {
        expect(yield* statusOf(http, { headers }), JSON.stringify(headers)).toBe(status)
      }
      const health = (host: string) =>
        statusOf(http, { method: "GET", path: "/healthz", headers: { host } })
      expect([yield* health("192.0.2.1:3000"), yield* health("other.example")]).toEqual([200, 403])
    })
  )

  it.live(
    "an allowed page gets CORS: a preflight without a token, and a challenge that it can read",
    () =>
      Effect.gen(function* () {
        const origin = "https://app.example"
        const http = yield* HttpHarness.make(app, { env: { MCP_ALLOWED_ORIGINS: origin } })
        const asked = "authorization,mcp-method"
        const preflight = (from: string) =>
          send(http, {
            method: "OPTIONS",
            headers: { origin: from, "access-control-request-headers": asked }
          })

        expect(yield* preflight(origin)).toMatchObject({
          status: 204,
          headers: { "access-control-allow-origin": origin, "access-control-allow-headers": asked }
        })
        expect((yield* preflight("https://other.example")).status).toBe(403)
        expect(yield* send(http, { headers: { origin } })).toMatchObject({
          status: 401,
          headers: {
            "access-control-allow-origin": origin,
            "access-control-expose-headers": expect.stringMatching(
              /mcp-session-id.*www-authenticate/
            )
          }
        })
      })
  )
})

describe("authentication", () => {
  it.live("takes the shared token, on every method and path spelling, from the header alone", () =>
    Effect.gen(function* () {
      const token = "shared-secret"
      const http = yield* HttpHarness.make(app, { env: { MCP_AUTH_TOKEN: token } })
      for (const [sent, status] of [
        [{}, 401],
        [{ method: "GET" }, 401],
        [{ method: "DELETE" }, 401],
        [{ path: "/MCP/" }, 401],
        [{ path: `/mcp?access_token=${token}` }, 401],
        [{ token: `${token}x` }, 401],
        [{ headers: { authorization: `Basic ${token}` } }, 401],
        [{ headers: { authorization: "Bearer" } }, 400],
        [{ token: `${token} ${token}` }, 400],
        [{ headers: { authorization: `bearer  ${token}` } }, 200],
        [{ method: "GET", path: "/.well-known/oauth-protected-resource" }, 404]
      ] as const) {
        expect(yield* statusOf(http, sent), JSON.stringify(sent)).toBe(status)
      }
      const client = yield* http.connect({ token })
      expect((yield* client.callTool("write_note")).text).toBe("written")
    })
  )

  it.live("gives each of many concurrent calls its own caller", () =>
    Effect.gen(function* () {
      const http = yield* HttpHarness.make(app)
      const ids = Array.from({ length: 12 }, (_, n) => `user-${n}`)
      const call = Effect.fnUntraced(function* (id: string, n: number) {
        const protocol = n % 2 ? "2026-07-28" : "2025-11-25"
        const client = yield* http.connect({ token: http.signIn({ id }), protocol })
        return (yield* client.callTool("who_am_i")).text
      })

      expect(yield* Effect.forEach(ids, call, { concurrency: "unbounded" })).toEqual(ids)
    })
  )

  it.live("names all of a tool's scopes in the challenge, also for a call inside a batch", () =>
    Effect.gen(function* () {
      const http = yield* HttpHarness.make(app)
      const client = yield* http.connect({
        token: http.signIn({ scopes: ["notes:read"] }),
        protocol: "2025-03-26"
      })
      const batch = [rpc("ping"), rpc("tools/call", { name: "write_note" }, 2)]

      expect(yield* client.post(JSON.stringify(batch))).toMatchObject({
        status: 403,
        headers: {
          "www-authenticate":
            'Bearer realm="mcp", error="insufficient_scope", scope="notes:read notes:write"'
        }
      })
    })
  )

  it.live("asks a newcomer for the server's default scopes alone", () =>
    Effect.gen(function* () {
      const http = yield* HttpHarness.make({ server: { ...app.server, defaultScopes: ["basic"] } })

      expect((yield* send(http)).headers["www-authenticate"]).toContain('scope="basic"')
    })
  )

  it.live("can be replaced", () =>
    Effect.gen(function* () {
      const env = { REPORTS_KEY_SHA256: createHash("sha256").update("key-1").digest("hex") }
      const http = yield* HttpHarness.make({ ...app, verifier }, { env, ownVerifier: true })
      const client = yield* http.connect({ token: "key-1" })

      expect((yield* client.callTool("who_am_i")).text).toBe("reports")
      expect(yield* send(http, { token: "key-2" })).toMatchObject({
        status: 401,
        text: expect.stringContaining("The API key is unknown.")
      })
    })
  )

  it.live("answers 503 when the verifier breaks, and keeps the token out of the log", () => {
    const { capture, logs } = captureLogs()
    return Effect.gen(function* () {
      const broken = Layer.succeed(TokenVerifier, {
        verify: (token) => Effect.die(new Error(`no answer for ${Redacted.value(token)}`))
      })
      const env = { MCP_LOG_LEVEL: "all" }
      const http = yield* HttpHarness.make({ ...app, verifier: broken }, { env, ownVerifier: true })

      expect(yield* statusOf(http, { token: "hunter2", path: "/mcp?token=hunter2" })).toBe(503)
      expect(logs.text).toContain("no answer for <redacted>")
      expect(logs.text).not.toContain("hunter2")
    }).pipe(capture)
  })
})

describe("limits", () => {
  it.effect("each caller has a rate of their own, which a batch cannot get around", () =>
    Effect.gen(function* () {
      const http = yield* HttpHarness.make(app, { env: { MCP_RATE_LIMIT: "3" } })
      const [token, other] = [http.signIn({ id: "a" }), http.signIn({ id: "b" })]
      for (let n = 0; n < 3; n++) expect(yield* statusOf(http, { token })).toBe(200)

      expect(yield* send(http, { token })).toMatchObject({
        status: 429,
        headers: { "retry-after": "20" }
      })
      expect(yield* statusOf(http, { token: other })).toBe(200)
      expect(
        yield* statusOf(http, { token: other, body: [rpc("ping"), rpc("ping"), rpc("ping")] })
      ).toBe(429)
      yield* TestClock.adjust("20 seconds")
      expect(yield* statusOf(http, { token })).toBe(200)
    })
  )

  it.live("behind a proxy, each client without a token has a rate of its own", () =>
    Effect.gen(function* () {
      const http = yield* HttpHarness.make(app, { env: { MCP_AUTH: "none", MCP_RATE_LIMIT: "1" } })
      const statuses = yield* Effect.forEach(["192.0.2.1", "192.0.2.1", "192.0.2.2"], (address) =>
        statusOf(http, { headers: { "x-forwarded-for": address } })
      )

      expect(statuses).toEqual([200, 429, 200])
    })
  )

  it.each([
    ["192.0.2.1", "192.0.2.9", "192.0.2.1"],
    ["::ffff:192.0.2.1", "192.0.2.9", "::ffff:192.0.2.1"],
    ["::ffff:10.0.0.1", "192.0.2.9, 192.0.2.1, 172.16.0.1", "192.0.2.1"],
    ["::1", "[2001:db8::1]:4711", "2001:db8::1"],
    ["fd00::1", "192.0.2.1:4711", "192.0.2.1"],
    ["127.0.0.1", "10.0.0.7", "10.0.0.7"],
    ["127.0.0.1", "192.0.2.9, unknown", "127.0.0.1"],
    [undefined, "", undefined]
  ])("a request from %s, forwarded for %j, is charged to %s", (peer, header, client) => {
    expect(clientAddress(peer, header)).toBe(client)
  })

  it.live("a body may be as large as the limit and no larger", () =>
    Effect.gen(function* () {
      const limit = JSON.stringify(initialize()).length
      const statusAt = (size: number) =>
        Effect.flatMap(
          HttpHarness.make(app, { env: { MCP_AUTH: "none", MCP_MAX_BODY_SIZE: `${size}` } }),
          statusOf
        )

      expect([yield* statusAt(limit), yield* statusAt(limit - 1)]).toEqual([200, 413])
    })
  )
})

describe("further routes", () => {
  class Greeting extends Context.Service<Greeting, string>()("Greeting") {
    static readonly layer = Layer.succeed(Greeting, "hello")
  }
  const extra = Routes.make({
    open: () =>
      Layer.merge(
        HttpRouter.add(
          "POST",
          "/hook",
          Greeting.useSync((text) => HttpServerResponse.text(text))
        ),
        HttpRouter.add("GET", "/broken", Effect.die(new Error("SECRET")))
      )
  })
  const routed = { server: { ...app.server, services: { Greeting } }, routes: { extra, me } }

  it.live("a guarded one needs a token, and an open one keeps the other checks", () =>
    Effect.gen(function* () {
      const env = { MCP_MAX_BODY_SIZE: "200", MCP_RATE_LIMIT: "2" }
      const http = yield* HttpHarness.make(routed, { env })
      const [get, hook] = [{ method: "GET", path: "/me" }, { path: "/hook" }]

      expect(yield* statusOf(http, get)).toBe(401)
      expect((yield* send(http, { ...get, token: http.signIn() })).text).toBe(
        '{"id":"test-user","scopes":[]}'
      )
      expect((yield* send(http, hook)).text).toBe("hello")
      expect(yield* statusOf(http, { ...hook, headers: { origin: "https://other.example" } })).toBe(
        403
      )
      expect(yield* statusOf(http, { ...hook, body: "x".repeat(200) })).toBe(413)
      expect(yield* statusOf(http, hook)).toBe(429)
    })
  )

  it.live("a defect is logged, and hidden from the client", () => {
    const { capture, logs } = captureLogs()
    return Effect.gen(function* () {
      const http = yield* HttpHarness.make(routed)
      const reply = yield* send(http, { method: "GET", path: "/broken" })

      expect(reply).toMatchObject({
        status: 500,
        headers: { "content-type": "application/problem+json" }
      })
      expect(reply.text).not.toContain("SECRET")
      expect(logs.text).toContain("SECRET")
    }).pipe(capture)
  })
})
