/** The sign-in of `call` and `verify`, against oidc-provider and a server on the kit. */
import { afterEach, beforeEach, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect } from "effect"
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { vi } from "vitest"
import { HttpHarness } from "#kit/http/testing"
import { call } from "../../src/call/call.ts"
import type { SignInOptions } from "../../src/signIn/SignInOptions.ts"
import { withSignIn } from "../../src/verify/withSignIn.ts"
import { Steps } from "../../src/Steps.ts"
import { app, captureLogs } from "../kit/http/app.ts"
import { cli, tempDir } from "../support/cli.ts"
import { listenOnLoopback } from "../support/loopback.ts"
import { browse, INTROSPECTION, startProvider } from "../support/oidc.ts"

beforeEach(() => void vi.stubEnv("BROWSER", "none"))
afterEach(() => void vi.unstubAllEnvs())

const ignore = () => {}
const listener = { onEvent: () => false, onNote: ignore, onNotification: ignore, onStray: ignore }

/** A provider, a server that trusts it, and a user with an empty home. */
const setUp = Effect.fnUntraced(function* (
  options: Parameters<typeof startProvider>[0] = {},
  env: Record<string, string> = {}
) {
  const issuer = yield* Effect.promise(() => startProvider(options))
  const front = createServer()
  const origin = `http://127.0.0.1:${yield* Effect.promise(() => listenOnLoopback(front))}`
  yield* Effect.addFinalizer(() =>
    Effect.sync(() => [issuer.close(), front.close().closeAllConnections()])
  )
  const url = `${origin}/mcp`
  const http = yield* HttpHarness.make(app, {
    env: { MCP_AUTH_ISSUER: issuer.url, MCP_PUBLIC_URL: url, ...env }
  }).pipe(captureLogs().capture)
  const seen: Array<string | undefined> = []
  front.on("request", async (request, response) => {
    seen.push(request.headers.authorization)
    const reply = await http.fetch(origin + request.url, {
      method: request.method!,
      headers: request.headers as Record<string, string>,
      body: (await text(request)) || null
    })
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text())
  })

  const home = tempDir()
  const folder = join(home, "create-effect-mcp/sign-in")
  const file = () => join(folder, readdirSync(folder)[0]!)
  const stored = () => JSON.parse(readFileSync(file(), "utf8"))
  const notes: Array<string> = []
  const user = { visit: (page: string): unknown => browse(page) }
  const notice = (note: string) =>
    Effect.sync(() => {
      notes.push(note)
      const [, page] = note.split("\n")
      if (page) user.visit(page)
    })
  const callTool = (name: string, given: Partial<SignInOptions> & { url?: string } = {}) =>
    withSignIn(
      {
        transport: "http",
        url: given.url ?? url,
        headers: {},
        ours: false,
        signIn: {
          login: false,
          isAttended: true,
          clientId: undefined,
          callbackPort: undefined,
          ...given
        }
      },
      (target) => call(target, { kind: "tool", name, pairs: [], json: undefined }, 30_000, listener)
    ).pipe(
      Effect.match({
        onSuccess: ({ result }) => (result["content"] as [{ text: string }])[0].text,
        onFailure: ({ fix, message }) => `${message}\n${fix}`
      }),
      Effect.provideService(Steps, { step: (_, effect) => effect, notice }),
      Effect.provide(ConfigProvider.layer(ConfigProvider.fromUnknown({ XDG_STATE_HOME: home })))
    )
  return {
    issuer,
    url,
    seen,
    home,
    folder,
    file,
    stored,
    notes,
    user,
    callTool,
    asked: () => issuer.requestsTo("/auth").map(({ searchParams }) => searchParams.get("scope")),
    spoil: (fields: object) => writeFileSync(file(), JSON.stringify({ ...stored(), ...fields }))
  }
})

it.live.each([
  ["JWTs", { format: "jwt" }, {}, "openid"],
  [
    "opaque tokens",
    { format: "opaque" },
    { ...INTROSPECTION, MCP_AUTH_SCOPES: "notes:read" },
    "notes:read"
  ]
] as const)(
  "signs in with the least, keeps the token and steps up: %s",
  ([, options, env, first]) =>
    Effect.gen(function* () {
      const { asked, callTool, file, folder, issuer, notes, stored, url } = yield* setUp(
        options,
        env
      )

      expect(yield* callTool("who_am_i")).toBe("ada")
      expect(yield* callTool("who_am_i", { isAttended: false, url: `${url}?a=b` })).toBe("ada")
      expect(yield* callTool("write_note", { isAttended: false })).toContain("Sign in with --login")
      expect(yield* callTool("write_note")).toBe("written")

      expect(asked()).toEqual([
        `${first} offline_access`,
        `${[...new Set([first, "notes:read", "notes:write"])].join(" ")} offline_access`
      ])
      expect(Object.fromEntries(issuer.requestsTo("/auth")[0]!.searchParams)).toMatchObject({
        code_challenge_method: "S256",
        resource: url
      })
      expect(notes.join()).not.toContain(stored().accessToken)
      if (process.platform !== "win32")
        expect([folder, file()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600])
    })
)

it.live("commands that run at once refresh a token once, and an ended sign-in starts anew", () =>
  Effect.gen(function* () {
    const { asked, callTool, file, issuer, spoil } = yield* setUp()
    const unattended = callTool("who_am_i", { isAttended: false })
    yield* callTool("who_am_i")

    spoil({ accessToken: "expired" })
    expect(yield* Effect.all([unattended, unattended], { concurrency: 2 })).toEqual(["ada", "ada"])
    expect(issuer.requestsTo("/token")).toHaveLength(2)

    spoil({ accessToken: "expired", refreshToken: "revoked" })
    expect(yield* unattended).toContain("Sign in with --login")
    expect(yield* callTool("who_am_i")).toBe("ada")
    writeFileSync(file(), "{")
    expect(yield* callTool("who_am_i")).toBe("ada")
    expect(asked()).toHaveLength(3)

    spoil({ accessToken: "expired" })
    issuer.close()
    expect(yield* callTool("who_am_i")).toMatch(
      /^Could not refresh the sign-in: .* cannot be reached/
    )
  })
)

it.live("a token goes to its own server alone, and none is fetched for another", () =>
  Effect.gen(function* () {
    const { asked, callTool, seen, url } = yield* setUp()
    yield* callTool("who_am_i")
    seen.length = 0

    yield* callTool("who_am_i", { url: `${url}/other` })
    expect(yield* callTool("who_am_i", { url: url.replace("127.0.0.1", "localhost") })).toContain(
      `asks for a token for ${url}.`
    )

    expect(new Set(seen)).toEqual(new Set([undefined]))
    expect(asked()).toHaveLength(1)
  })
)

it.live("the browser opens once for a scope that is withheld, or a token that is refused", () =>
  Effect.gen(function* () {
    const withheld = yield* setUp({ scope: "notes:read" }, { MCP_AUTH_SCOPES: "notes:read" })
    for (const _ of [1, 2]) expect(yield* withheld.callTool("write_note")).toContain("HTTP 403")
    expect(withheld.asked()).toHaveLength(2)

    const refused = yield* setUp({}, { MCP_AUTH_AUDIENCE: "api://other" })
    expect(yield* refused.callTool("who_am_i")).toContain("another audience")
    expect(refused.asked()).toHaveLength(1)
    expect(refused.notes.at(-1)).toContain("refused the token that its issuer just gave")
  })
)

it.live("an answer needs the state and the issuer, and a refusal is shown", () =>
  Effect.gen(function* () {
    const { callTool, issuer, user } = yield* setUp()
    const answer = (page: string, query: Record<string, string>) => {
      const { redirect_uri, state } = Object.fromEntries(new URL(page).searchParams)
      return fetch(`${redirect_uri}?${new URLSearchParams({ state: state!, code: "c", ...query })}`)
    }

    user.visit = (page) => answer(page, { iss: "https://other.example" })
    expect(yield* callTool("who_am_i")).toMatch(/^Could not get a token.*other\.example/)
    expect(issuer.requestsTo("/token")).toEqual([])

    issuer.state.declines = true
    user.visit = (page) => answer(page, { state: "guessed" }).then(() => browse(page))
    expect(yield* callTool("who_am_i")).toContain(
      "refused the sign-in: access_denied, ada declined"
    )
  })
)

it.live("an issuer without registration takes a client id, which is remembered", () =>
  Effect.gen(function* () {
    const { callTool } = yield* setUp({ registration: false })
    const spare = createServer()
    const callbackPort = yield* Effect.promise(() => listenOnLoopback(spare))
    const registered = callTool("who_am_i", { clientId: "registered", callbackPort })

    expect(yield* callTool("who_am_i")).toContain("pass --client-id")
    expect(yield* registered).toContain(`Cannot wait for the sign-in on port ${callbackPort}`)
    spare.close()
    expect(yield* registered).toBe("ada")
    expect(yield* callTool("write_note")).toBe("written")
  })
)

it.live("a server with a shared token opens no browser", () =>
  Effect.gen(function* () {
    const { callTool, notes } = yield* setUp({}, { MCP_AUTH_ISSUER: "", MCP_AUTH_TOKEN: "secret" })

    expect(yield* callTool("who_am_i")).toContain("\nPass a token that the server accepts")
    expect(yield* callTool("who_am_i", { login: true })).toContain("names no OAuth issuer")
    expect(notes).toEqual([])
  })
)

it.live("a 401 from a server whose other pages are not OAuth's is shown as it is", () =>
  Effect.gen(function* () {
    const { callTool } = yield* setUp()
    const site = createServer(({ method }, response) =>
      response.writeHead(method === "POST" ? 401 : 200).end("<html>")
    )
    const url = `http://127.0.0.1:${yield* Effect.promise(() => listenOnLoopback(site))}/mcp`

    expect(yield* callTool("who_am_i", { url })).toContain("refused the request: HTTP 401")
    site.close().closeAllConnections()
  })
)

it.live(
  "without a terminal, verify waits for a sign-in only with --login, and call shares it",
  () =>
    Effect.gen(function* () {
      const { asked, home, spoil, url } = yield* setUp()
      const run = (...args: Array<string>) =>
        cli([...args, "--url", url], { env: { XDG_STATE_HOME: home } })

      yield* Effect.promise(async () => {
        expect(await run("verify")).toMatchObject({
          exitCode: 1,
          all: expect.stringContaining("--login")
        })
        expect(asked()).toEqual([])

        const verifying = run("verify", "--login", "--json")
        for await (const line of verifying.iterable({ from: "stderr" }))
          if (line.startsWith("http")) await browse(line)
        expect(JSON.parse((await verifying).stdout)).toMatchObject({ ok: true })
        spoil({ accessToken: "expired" })
        expect(JSON.parse((await run("verify", "--json")).stdout).steps).toMatchObject([
          { ok: true }
        ])
        expect((await run("call", "who_am_i")).all).toBe("ada")
      })
    })
)
