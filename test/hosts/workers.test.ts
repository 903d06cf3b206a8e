import { SkillsClient } from "@modelcontextprotocol/client/ext/skills"
import * as fs from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { stateless } from "../../bench/httpClient.ts"
import { WRANGLER_OFFLINE } from "../../src/verify/hosts.ts"
import { JSON_HEADERS } from "../kit/http/app.ts"
import { cli, exec, makeProject, readText, succeed, writeText } from "../support/cli.ts"
import { ERAS } from "../support/http.ts"
import { startIssuer } from "../support/issuer.ts"
import { listenOnLoopback } from "../support/loopback.ts"
import {
  addItems,
  connect,
  expectToServe,
  installed,
  type Running,
  serve,
  textOf,
  TOKEN,
  waitFor
} from "./support.ts"

const POLL = stateless("events/poll", { name: "counted", cursor: "1" })
const PUBLIC_URL = "https://worker.example/mcp"

let root: string
const run = (...args: Array<string>) => succeed(cli(args, { cwd: root }))

beforeAll(async () => {
  root = await makeProject()
  // Above the project, as in a workspace, so that the feature finds wrangler installed.
  fs.symlinkSync(installed(""), join(root, "../node_modules"))
})

it("the starter is probed in workerd, and is small enough to deploy", async () => {
  expect((await run("add-feature", "workers")).all).toContain("Probe the Worker")

  const deploy = ["run", "deploy", "--", "--dry-run"]
  const { stdout } = await succeed(exec("npm", deploy, { cwd: root, env: WRANGLER_OFFLINE }))
  const [, kibibytes] = /gzip: ([\d.]+) KiB/.exec(stdout) ?? []
  expect(Number(kibibytes) * 1024).toBeLessThan(250_000)
})

describe("a Worker with every feature that it can have", () => {
  let issuer: Awaited<ReturnType<typeof startIssuer>>
  let worker: Running
  const api = createServer((request, response) => {
    const isSignedIn = request.headers.authorization?.startsWith("Bearer ey")
    // GitHub's API answers so.
    if (!request.headers["user-agent"]) return void response.writeHead(403).end()
    response.writeHead(isSignedIn ? 200 : 401, { "content-type": "application/json" })
    response.end('{"pet":"Rex"}')
  })
  const mcp = () => `${worker.url}/mcp`
  const post = (path: string, body: object) =>
    fetch(worker.url + path, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
      body: JSON.stringify(body)
    })

  beforeAll(async () => {
    issuer = await startIssuer()
    const flows = { clientCredentials: { tokenUrl: `${issuer.url}/token`, scopes: {} } }
    const get = {
      operationId: "getPet",
      summary: "Get the pet.",
      responses: { 200: { description: "The pet" } }
    }
    const description = {
      openapi: "3.1.0",
      info: { title: "Pets", version: "1" },
      servers: [{ url: `http://127.0.0.1:${await listenOnLoopback(api)}` }],
      security: [{ oauth: [] }],
      components: { securitySchemes: { oauth: { type: "oauth2", flows } } },
      paths: { "/pet": { get } }
    }
    writeText(root, "pets.json", JSON.stringify(description))
    await run("add-openapi", "pets.json", "--name", "pets", "--no-verify")
    await run("add-feature", "rest", "rpc", "events", "search", "paging", "apps", "--no-verify")
    await run("add-skill", "refunds", "--no-verify")
    fs.writeFileSync(join(root, "skills/refunds/logo.png"), Buffer.from([137, 0, 255]))
    addItems(root, "tools", "tools.ts")
    addItems(root, "events", "events.ts")
    const settings = {
      ...issuer.env,
      MCP_AUTH_TOKEN: TOKEN,
      MCP_PUBLIC_URL: PUBLIC_URL,
      MCP_RATE_LIMIT: 200,
      PETS_OAUTH_CLIENT_ID: "worker",
      PETS_OAUTH_CLIENT_SECRET: "its-secret"
    }
    writeText(
      root,
      ".env",
      Object.entries(settings)
        .map((pair) => pair.join("="))
        .join("\n")
    )
    const dev = (port: number) => ["npm", "run", "dev", "--", "--ip=127.0.0.1", `--port=${port}`]
    worker = await serve(root, dev, WRANGLER_OFFLINE)
    expect((await fetch(`${worker.url}/healthz`)).status, worker.logs()).toBe(200)
  })

  afterAll(async () => {
    await worker?.stop()
    issuer.close()
    api.close().closeAllConnections()
  })

  it.each(ERAS)("serves an app and a skill on %s", async (era) => {
    const client = await connect(era, mcp())
    const { contents } = await client.readResource({ uri: "ui://world_clock/view.html" })
    expect(contents).toMatchObject([{ text: expect.stringContaining("Add a city") }])
    expect(await textOf(client, "world_clock")).toContain("Asia/Tokyo")

    const skills = new SkillsClient(client)
    const { skill } = await skills.get("skill://refunds/SKILL.md")
    expect([...(await skills.read(skill, "logo.png")).bytes]).toEqual([137, 0, 255])
  })

  it.each(ERAS)("serves the official client on %s, and calls an imported API", async (era) => {
    const client = await connect(era, mcp())
    await expectToServe(client)

    expect(await textOf(client, "get_pet")).toContain("Rex")
    expect(await textOf(client, "ask_name")).toMatch(
      era === "2026-07-28" ? /^Ada$/ : /only on protocol version 2026-07-28/
    )
  })

  it("keeps an API's token and the issuer's keys for later requests", async () => {
    const token = await issuer.sign({ aud: PUBLIC_URL, scope: "profile" })
    const client = await connect("2026-07-28", mcp(), token)
    await textOf(client, "get_pet")
    const before = [issuer.state.keyFetches, issuer.state.grants.length]
    for (let n = 0; n < 5; n++) await textOf(client, "get_pet")

    expect([issuer.state.keyFetches, issuer.state.grants.length]).toEqual(before)
  })

  it.each(ERAS)("gives each of many overlapping requests its own caller, on %s", async (era) => {
    const names = Array.from({ length: 8 }, (_, n) => `user-${n}`)
    const askAs = async (sub: string, scope = "profile") => {
      const client = await connect(era, mcp(), await issuer.sign({ aud: PUBLIC_URL, scope, sub }))
      await textOf(client, "who_am_i")
      return textOf(client, "who_am_i")
    }

    expect(await Promise.all(names.map((name) => askAs(name)))).toEqual(names)
    await expect(askAs("guest", "")).rejects.toThrow(/scope/i)
  })

  it("counts a caller's rate across requests", async () => {
    const authorization = `Bearer ${await issuer.sign({ aud: PUBLIC_URL, sub: "loud" })}`
    await waitFor(async () => {
      const burst = Array.from({ length: 50 }, () => fetch(mcp(), { headers: { authorization } }))
      expect((await Promise.all(burst)).map(({ status }) => status)).toContain(429)
    })
  })

  it("serves REST, RPC and the events of a source", async () => {
    const rpc = { _tag: "Request", id: "1", tag: "who_am_i", payload: {}, headers: [] }

    expect(await (await post("/api/tools/who_am_i", {})).text()).toContain("shared-token")
    expect(await (await post("/rpc", rpc)).text()).toContain("shared-token")
    expect(await (await post("/api/events/counted/poll", { cursor: "0" })).text()).toContain(
      '"count":1'
    )
    let streamed = ""
    for await (const chunk of (await post("/api/events/counted/stream", { cursor: "0" })).body!)
      if ((streamed += Buffer.from(chunk).toString()).includes('"count":3')) break
    expect(streamed).toContain('"count":3')
  })

  it("finds a tool by search, and polls an event over MCP", async () => {
    const client = await connect("2026-07-28", mcp())
    const poll = await fetch(mcp(), {
      method: "POST",
      headers: { ...JSON_HEADERS, ...POLL.headers, authorization: `Bearer ${TOKEN}` },
      body: JSON.stringify(POLL.body)
    })

    expect(await textOf(client, "search_tools", { query: "get the pet" })).toContain("get_pet")
    expect(await poll.text()).toContain('"count":2')
  })

  it("gives the next page of a result, whichever set of services is asked", async () => {
    const client = await connect("2026-07-28", mcp())
    const first = JSON.stringify(await client.callTool({ name: "long_text" }))
    const [, cursor] = /cursor \\"([^\\]+)/.exec(first) ?? []
    const readOn = async () =>
      JSON.stringify(await client.callTool({ name: "read_more", arguments: { cursor } }))
    // A call that never ends holds the set that gave the first page.
    await new Promise((onprogress) =>
      client.callTool({ name: "endless" }, { onprogress }).catch(String)
    )

    expect(await readOn()).toContain("The end.")
  })

  it("runs nothing after a response", async () => {
    const client = await connect("2026-07-28", mcp())
    await client.callTool({ name: "leave_work" })
    // More than the work's delay, measured in calls that each take 20 ms or more.
    for (let n = 0; n < 60; n++) await textOf(client, "who_am_i")

    expect(worker.logs()).toContain("tools/call leave_work")
    expect(worker.logs()).not.toMatch(/Ran after the response|Uncaught|different request/)
  })

  it("verify passes with a deployment's settings, and warns of what cannot work", async () => {
    await worker.stop()
    await run("add-event", "order.placed", "--no-verify")
    const tool = "src/tools/tools.ts"
    const hollow =
      'import { execSync } from "node:child_process"\nObject.assign(globalThis, { execSync })\n'
    writeText(root, tool, hollow + readText(root, tool))
    const vars = JSON.stringify({ ...issuer.env, MCP_PATH: "/api/mcp" }).slice(1, -1)
    writeText(
      root,
      "wrangler.jsonc",
      readText(root, "wrangler.jsonc").replace('"vars": {', `$&${vars},`)
    )

    const { findings, ok } = JSON.parse((await run("verify", "--json", "--timeout", "60")).stdout)
    const onWorkers = findings.filter(({ source }: { source: string }) => source === "workers")
    expect(ok).toBe(true)
    expect(onWorkers.map(({ id }: { id: string }) => id)).toEqual(
      expect.arrayContaining(["worker-node-module", "worker-event-missing"])
    )
  })
})
