// What a user does on Windows, in order, in one project. main.js starts this under Wine.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import { execa } from "execa"
import assert from "node:assert/strict"
import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:http"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { test } from "node:test"
import { parseEnv } from "node:util"

const projects = join(homedir(), "My Projects")
const root = join(projects, "my server")
const bin = join(
  dirname(process.execPath),
  "node_modules/create-effect-mcp/bin/create-effect-mcp.js"
)

const run = execa({ cwd: root, stdin: "ignore", timeout: 240_000 })
const read = (path) => fs.readFileSync(join(root, path), "utf8")
const write = (path, text) => fs.writeFileSync(join(root, path), text)
const output = async (running) => (await running).stdout

/** Gives `use` the official client's `call`, which returns a tool's result as text. */
const withClient = async (transport, use) => {
  const client = new Client({ name: "wine", version: "1.0.0" })
  await client.connect(transport)
  const call = async (name, input) =>
    JSON.stringify(await client.callTool({ name, arguments: input }))
  await use(call).finally(() => client.close())
}

const fromEntry = (file) => {
  const [entry] = Object.values(JSON.parse(fs.readFileSync(file, "utf8")).mcpServers)
  return new StdioClientTransport({ ...entry, cwd: root })
}

test("install the tarball, and create a server", async () => {
  fs.mkdirSync(projects, { recursive: true })
  const outside = run({ cwd: projects })
  await outside`npm install --global ${process.env.TARBALL}`
  assert.match(await output(outside`create-effect-mcp ${"my server"} --yes`), /is verified/)
})

test("add, rename, remove and list", async () => {
  await run`node ${bin} add-service notes`
  await run`node ${bin} add-tool hello --param ${"name:string Who to greet"} --service notes`
  await run`node ${bin} add-resource note --uri ${"notes://item/{id}"}`
  await run`node ${bin} add-prompt review --param ${"topic:string What to review"}`
  await run`node ${bin} rename tool hello greet`
  await run`node ${bin} remove prompt review`
  const listed = await output(run({ cwd: join(root, "src") })`node ${bin} list`)
  assert.match(listed, /greet/)
  assert.doesNotMatch(listed, /hello|review/)
})

test("call and verify", async () => {
  assert.match(await output(run`node ${bin} call greet ${"name=Zoë K"}`), /Zoë K/)
  await run`node ${bin} verify`
  write("start it.cmd", '@node "%~dp0dist\\main.js"\r\n')
  await run`node ${bin} verify -- ${join(root, "start it.cmd")}`
})

test("add-openapi, and a call of the API", async () => {
  const api = createServer((_, response) =>
    response.setHeader("content-type", "application/json").end('{"pet":"Rex"}')
  )
  await once(api.listen(0, "127.0.0.1").unref(), "listening")
  const responses = { 200: { description: "The pet", content: { "application/json": {} } } }
  const description = {
    openapi: "3.1.0",
    info: { title: "Pets", version: "1" },
    servers: [{ url: `http://127.0.0.1:${api.address().port}` }],
    paths: { "/pet": { get: { operationId: "getPet", summary: "Get the pet", responses } } }
  }
  write("../pets api.json", JSON.stringify(description))
  await run`node ${bin} add-openapi ${"..\\pets api.json"} --name pets`
  assert.match(await output(run`node ${bin} call get_pet`), /Rex/)
})

test("the project's tests and checks", async () => {
  await run`npm test`
  await run`npm run check`
})

test("connect, for the project and for the user", async () => {
  await run`node ${bin} connect claude-code`
  await run`node ${bin} connect claude-desktop`
  const desktop = join(process.env.APPDATA, "Claude/claude_desktop_config.json")
  for (const file of [join(root, ".mcp.json"), desktop]) {
    await withClient(fromEntry(file), async (call) =>
      assert.match(await call("greet", { name: "Ada" }), /Ada/)
    )
  }
})

/** Saves a change to a tool, which the very next call must show. */
const seesSave = (mark) => async (call) => {
  assert.match(await call("greet", { name: "Ada" }), /Ada/)
  const source = read("src/tools/greet.ts")
  write("src/tools/greet.ts", source.replace("return input", `return { name: "${mark}" }`))
  assert.match(await call("greet", { name: "Ada" }), new RegExp(mark))
  write("src/tools/greet.ts", source)
  assert.match(await call("greet", { name: "Ada" }), /Ada/)
}

test("dev, started by a client", async () => {
  await run`node ${bin} connect cursor --dev`
  await withClient(fromEntry(join(homedir(), ".cursor/mcp.json")), seesSave("Saved"))
})

test("pack", async () => {
  await run`node ${bin} pack --npm --mcpb`
})

test("add-feature http, and dev over HTTP", async () => {
  await run`node ${bin} add-feature http`
  await run`node ${bin} verify`
  const dev = run({ reject: false })`node ${bin} dev --http`
  const lines = dev.iterable({ from: "stderr" })
  let url
  while (!url)
    url = /http:\S+\/mcp/.exec((await lines.next()).value ?? assert.fail("dev ended"))?.[0]
  const headers = { Authorization: `Bearer ${parseEnv(read(".env")).MCP_AUTH_TOKEN}` }
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
  await withClient(transport, seesSave("Served")).finally(() => dev.kill())
})

test("upgrade a project of the first release", async () => {
  const cwd = join(projects, "old server")
  fs.cpSync(new URL("../../fixtures/projects/format-1", import.meta.url), cwd, { recursive: true })
  // Without a lock file, npm would ask for packages that are not in its cache.
  fs.copyFileSync(process.env.LOCK_FILE, join(cwd, "package-lock.json"))
  await run({ cwd })`npm install`
  await run({ cwd })`node ${bin} upgrade`
  await run({ cwd })`node ${bin} upgrade --check`
})
