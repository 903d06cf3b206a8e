/** The examples of docs/fetch.md, each in its real host. */
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import { once } from "node:events"
import * as fs from "node:fs"
import { request } from "node:http"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import {
  CHECKOUT,
  cli,
  exec,
  makeProject,
  readText,
  succeed,
  tempDir,
  writeText
} from "../support/cli.ts"
import { ERAS, officialClient } from "../support/http.ts"
import { fileBlocks } from "../support/markdown.ts"
import {
  addItems,
  connect,
  expectToServe,
  installed,
  PROGRAMS,
  serve,
  textOf,
  TOKEN
} from "./support.ts"

const node = process.execPath
const bun = [installed("@oven/bun-linux-x64/bin/bun")]
const deno = [installed("@deno/linux-x64-glibc/deno"), "run"]
const next = [node, installed("next/dist/bin/next")]

const env = {
  MCP_AUTH_TOKEN: TOKEN,
  MCP_PATH: "/api/mcp",
  NEXT_TELEMETRY_DISABLED: "1",
  DO_NOT_TRACK: "1",
  DENO_NO_UPDATE_CHECK: "1"
}

let project: string
/** An app that has dist/fetch.js and the hosts' packages, and nothing else of the project. */
let app: string

beforeAll(async () => {
  project = await makeProject()
  addItems(project, "tools", "tools.ts")
  await succeed(cli(["add-feature", "fetch"], { cwd: project }))
  app = fs.mkdtempSync(join(PROGRAMS, "app-"))
  writeText(app, "package.json", '{ "type": "module" }')
  writeText(app, "dist/fetch.js", readText(project, "dist/fetch.js"))
  for (const [path, code] of fileBlocks(readText(CHECKOUT, "docs/fetch.md")))
    writeText(path === "effect.js" ? project : app, path, code)
})

afterAll(() => fs.rmSync(app, { recursive: true, force: true }))

const expectToWork = async (cwd: string, command: ReadonlyArray<string>) => {
  const { stop, url } = await serve(cwd, () => command, env)
  onTestFinished(stop)
  expect((await fetch(`${url}/api/mcp`, { method: "POST" })).status).toBe(401)
  for (const era of ERAS) {
    const client = await connect(era, `${url}/api/mcp`)
    await expectToServe(client)
    expect(await textOf(client, "ask_name")).toBe("Ada")
  }
}

/** Each address of 127.0.0.0/8 stands for a client. */
const expectRatesApart = async (cwd: string, command: ReadonlyArray<string>) => {
  const open = { ...env, MCP_AUTH_TOKEN: "", MCP_AUTH: "none", MCP_RATE_LIMIT: "1" }
  const { stop, url } = await serve(cwd, () => command, open)
  onTestFinished(stop)
  const isLimited = []
  for (const localAddress of ["127.0.0.2", "127.0.0.2", "127.0.0.3"]) {
    const sent = request(`${url}/api/mcp`, { method: "POST", localAddress, agent: false }).end()
    const [response] = await once(sent, "response")
    isLimited.push(response.resume().statusCode === 429)
  }
  expect(isLimited).toEqual([false, true, false])
}

const expectToMount = async (cwd: string, command: ReadonlyArray<string>) => {
  await expectToWork(cwd, command)
  await expectRatesApart(cwd, command)
}

describe("dist/fetch.js", () => {
  it.each([
    ["Hono", [node, "hono.js"]],
    ["Express", [node, "express.js"]],
    ["Bun", [...bun, "bun.js"]],
    ["Deno", [...deno, "--allow-net", "--allow-env", "deno.js"]]
  ])("works in %s", (_, command) => expectToMount(app, command))

  it("lets the host's process end", async () => {
    const health = 'new Request("http://localhost/healthz")'
    const script = `import mcp from "./dist/fetch.js"; console.log((await mcp.fetch(${health})).status)`

    expect(
      (await exec(node, ["--input-type=module", "-e", script], { cwd: app, env })).stdout
    ).toBe("200")
  })

  it("has types, also in an app without Effect", async () => {
    const folder = tempDir()
    const use = 'export const response: Promise<Response> = mcp.fetch(new Request("http://a"), {})'
    const misuse = '// @ts-expect-error\nmcp.fetch("http://a")'
    writeText(folder, "fetch.d.ts", readText(project, "dist/fetch.d.ts"))
    writeText(folder, "app.ts", `import mcp from "./fetch.js"\n${use}\n${misuse}\n`)
    await succeed(exec("tsc", ["--strict", "--noEmit", "app.ts"], { cwd: folder }))
  })

  it("works in an Effect app", () => expectToMount(project, [node, "effect.js"]))

  it("works in a built Next.js app", async () => {
    writeText(
      app,
      "next.config.js",
      `export default { turbopack: { root: ${JSON.stringify(PROGRAMS)} } }`
    )
    await succeed(exec(node, [next[1]!, "build"], { cwd: app, env }))
    await expectToMount(app, [...next, "start", "--hostname", "127.0.0.1"])
  })
})

describe.each([
  ["Bun", bun],
  ["Deno", [...deno, "-A"]]
])("on %s", (_, [command, ...args]) => {
  it("dist/http.js works", () => expectToWork(project, [command!, ...args, "dist/http.js"]))

  it.each(ERAS)("dist/main.js works on %s", async (era) => {
    const client = officialClient(era)
    await client.connect(
      new StdioClientTransport({
        command: command!,
        args: [...args, "dist/main.js"],
        cwd: project,
        env
      })
    )
    onTestFinished(() => client.close())
    await expectToServe(client)
  })
})
