import { describe, expect, it } from "@effect/vitest"
import { Context, Effect, Layer, Logger, Schema } from "effect"
import { Tool } from "effect/ai"
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { McpToolkit } from "#kit"
import { SqlDatabase } from "#kit/database"
import { ApiClient, Credential } from "#kit/openapi"
import { refreshTokens } from "#kit/openapi/sql"
import { FakeApi } from "#kit/openapi/testing"
import { Serverless } from "../../../src/kit/internal/seams.ts"
import { tempDir, writeText } from "../../support/cli.ts"
import { emptyDatabase, hasEngine, layerAt } from "../../support/database.ts"
import { replica } from "../protocol/support.ts"

class Pets extends Context.Service<Pets, ApiClient.ApiClient>()("test/Pets") {}

const layerNoDeps = Layer.effect(
  Pets,
  ApiClient.make({
    name: "Pets",
    baseUrlVariable: "URL",
    server: "https://api.test",
    credentials: { t: Credential.oauth("T", { tokenUrl: "/token" }) },
    security: [["t"]],
    timeout: "1 minute",
    maxReplySize: "1 MiB"
  })
)

const call = Pets.use((pets) => pets.call({ method: "GET", path: "/pets" }))

/** Takes each refresh token once, and gives access tokens that last for one call. */
const makeProvider = (first = "refresh-0") => {
  const spent: Array<unknown> = []
  let valid = first
  const reply = ({ body, url }: FakeApi.SentRequest) => {
    if (!url.endsWith("/token")) return Response.json({})
    spent.push(new URLSearchParams(String(body)).get("refresh_token"))
    if (spent.at(-1) !== valid) return Response.json({ error: "invalid_grant" }, { status: 400 })
    valid = `refresh-${spent.length}`
    return Response.json({ access_token: "access", expires_in: 0, refresh_token: valid })
  }
  /** The API's service as a new process has it. */
  const start = (XDG_STATE_HOME: string) =>
    Layer.fresh(
      FakeApi.make({ layerNoDeps }, { env: { T_REFRESH_TOKEN: first, XDG_STATE_HOME }, reply })
        .layer
    )
  return { spent, start }
}

const inOrder = (length: number) => Array.from({ length }, (_, n) => `refresh-${n}`)

const filesIn = (home: string) =>
  readdirSync(join(home, "effect-mcp-tokens")).map((name) => join(home, "effect-mcp-tokens", name))

it.live("a replaced token outlives a restart, in a file that is of no use alone", () =>
  Effect.gen(function* () {
    const [home, { spent, start }] = [tempDir(), makeProvider()]
    for (let n = 0; n < 3; n++) yield* Effect.provide(call, start(home))
    const [file, ...others] = filesIn(home)

    expect([spent, others]).toEqual([inOrder(3), []])
    expect(`${file} ${readFileSync(file!, "base64url")} ${readFileSync(file!)}`).not.toContain(
      "refresh-"
    )
    if (process.platform !== "win32") expect(statSync(file!).mode & 0o077).toBe(0)
  })
)

it.live("a token that an earlier version stored is still read", () =>
  Effect.gen(function* () {
    const [home, { spent, start }] = [tempDir(), makeProvider()]
    const sealed = "1ydDJEzJ1fJIdLRtch_AzNaqnCb9E0uiGZBNdp9NvQkbAmV78XSR"
    writeText(home, "effect-mcp-tokens/b213e483e49fc3f9eb77a9fc7c0aee7b", sealed)
    yield* Effect.ignore(Effect.provide(call, start(home)))

    expect(spent).toEqual(["refresh-7"])
  })
)

it.live("servers that run together never spend a token twice", () =>
  Effect.gen(function* () {
    const [home, { spent, start }] = [tempDir(), makeProvider()]
    const server = () => Effect.provide(Effect.replicateEffect(call, 3), start(home))
    yield* Effect.all([server(), server(), server()], { concurrency: 3 })

    expect(spent).toEqual(inOrder(9))
  })
)

it.live("the claim of a killed process is cleared, and a new setting starts afresh", () =>
  Effect.gen(function* () {
    const [home, old, renewed] = [tempDir(), makeProvider(), makeProvider("granted-again")]
    yield* Effect.provide(call, old.start(home))
    const claim = `${filesIn(home)[0]}.lock.killed`
    writeFileSync(claim, "")
    utimesSync(claim, 1, 1)
    yield* Effect.provide(call, old.start(home))
    yield* Effect.provide(call, renewed.start(home))

    expect([old.spent, renewed.spent]).toEqual([inOrder(2), ["granted-again"]])
    expect(filesIn(home)).toHaveLength(2)
  })
)

it.live.each([
  [false, "Set XDG_STATE_HOME"],
  [true, "A serverless host"]
] as const)("without a store it goes on in memory, and says why (serverless: %s)", ([is, why]) =>
  Effect.gen(function* () {
    const [file, { spent, start }] = [join(tempDir(), "file"), makeProvider()]
    writeFileSync(file, "")
    const log: Array<unknown> = []
    yield* Effect.replicateEffect(call, 2).pipe(
      Effect.provide(start(file)),
      Effect.provideService(Serverless, is),
      Effect.provide(Logger.layer([Logger.make(({ message }) => log.push(message))]))
    )

    expect(spent).toEqual(inOrder(2))
    expect(String(log[0])).toMatch(new RegExp(`^T_REFRESH_TOKEN was replaced.*${why}`))
  })
)

describe.skipIf(!hasEngine.postgres)("on PostgreSQL", () => {
  it.live("replicas go on from the file, take turns, and keep a token whose call rolled back", () =>
    Effect.gen(function* () {
      const [home, { spent, start }] = [tempDir(), makeProvider()]
      const url = yield* emptyDatabase("postgres")
      const pets = McpToolkit.handler(Tool.make("pets", { success: Schema.Void }), () =>
        SqlDatabase.Database.use((sql) =>
          Effect.ignore(
            sql.withTransaction(Effect.andThen(Effect.orDie(call), Effect.fail("undo")))
          )
        )
      )
      const callOn = Effect.fnUntraced(function* (folder: string) {
        const send = yield* replica({
          tools: { pets },
          services: {
            Database: { key: SqlDatabase.Database.key, layer: layerAt(url) },
            Pets: { key: Pets.key, layer: start(folder) }
          },
          extensions: { refreshTokens }
        })
        yield* Effect.replicateEffect(send("tools/call", { name: "pets" }), 2)
      })
      yield* Effect.provide(call, start(home))
      yield* callOn(home)
      yield* Effect.forEach([home, tempDir(), tempDir()], callOn, { concurrency: 3 })

      expect(spent).toEqual(inOrder(9))
    })
  )
})
