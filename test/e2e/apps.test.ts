/** Apps in Chromium, on the official bridge, and the examples of docs/apps.md and docs/skills.md. */
import { Effect } from "effect"
import { once } from "node:events"
import { appendFileSync, readFileSync } from "node:fs"
import { createServer, request } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { type Browser, chromium } from "playwright-core"
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { findChrome } from "../../src/preview/chrome.ts"
import {
  CHECKOUT,
  cli,
  exec,
  makeProject,
  readText,
  runExamples,
  runScript,
  succeed,
  tempDir,
  writeText
} from "../support/cli.ts"
import { hasEngine } from "../support/database.ts"
import { codeBlocks, fileBlocks } from "../support/markdown.ts"
import { startPreview } from "../support/preview.ts"

const executablePath = Effect.runSync(Effect.orElseSucceed(findChrome, () => ""))
const WAIT = { timeout: 60_000 }

const edit = (root: string, path: string, from: string | RegExp, to: string): void => {
  const text = readText(root, path)
  expect(text).toMatch(from)
  writeText(root, path, text.replace(from, to))
}

describe.skipIf(executablePath === "" && !process.env["CI"])("in Chromium", () => {
  let browser: Browser
  beforeAll(async () => void (browser = await chromium.launch({ executablePath })))
  afterAll(() => browser.close())

  const open = async (url: string) => {
    const page = await browser.newPage({ colorScheme: "light" })
    onTestFinished(() => page.close())
    page.setDefaultTimeout(WAIT.timeout)
    await page.goto(url)
    const view = page.frameLocator("iframe")
    const texts = (selector: string) =>
      expect.poll(() => view.locator(selector).allTextContents(), WAIT)
    return { page, view, texts }
  }

  it("shows the world clock, which calls its tool, follows its host and reloads on a save", async () => {
    const root = await makeProject("--with", "apps")
    const { url } = await startPreview(root, "world_clock", "places=Oslo")
    const { page, texts, view } = await open(url)
    await texts("h2").toEqual(["Oslo"])

    await view.getByLabel("City").fill("lima")
    await page.keyboard.press("Enter")
    await texts("h2").toEqual(["Oslo", "Lima"])
    await view.getByLabel("Remove Oslo").click()
    await texts("h2").toEqual(["Lima"])
    expect(await page.getByRole("log").textContent()).toContain("result of tools/call world_clock")

    const html = view.locator("html")
    const background = () => html.evaluate((node) => getComputedStyle(node).backgroundColor)
    expect(await background()).toBe("rgb(255, 255, 255)")
    await page.getByRole("button", { name: "Dark" }).click()
    await expect.poll(background, WAIT).toBe("rgb(27, 29, 34)")

    await page.getByLabel("places").fill("Rome\nCairo\nDubai")
    await page.getByRole("button", { name: "Call the tool" }).click()
    await texts("h2").toEqual(["Rome", "Cairo", "Dubai"])
    await page.getByRole("button", { name: "Phone" }).click()
    const sizes = () =>
      html.evaluate((node) => [
        innerWidth,
        Math.ceil(node.getBoundingClientRect().height) - innerHeight
      ])
    await expect.poll(sizes, WAIT).toEqual([380, 0])

    const source = readText(root, "src/views/world-clock.ts")
    appendFileSync(join(root, "src/views/world-clock.ts"), 'import "../server.ts"\n')
    await page.getByText("imports src/server.ts").first().waitFor()
    writeText(root, "src/views/world-clock.ts", source.replace("view.tool.title", '"Saved"'))
    await texts("h1, h2").toEqual(["Saved", "Rome", "Cairo", "Dubai"])
  })

  it("shows data as text, blocks undeclared origins, and repeats no call that writes", async () => {
    const hits: Array<string | undefined> = []
    const api = createServer((asked, response) => {
      hits.push(asked.url)
      response.writeHead(200, { "access-control-allow-origin": "*" }).end("From the API")
    })
    await once(api.listen(0, "127.0.0.1"), "listening")
    onTestFinished(() => void api.close())
    const origin = `http://127.0.0.1:${(api.address() as AddressInfo).port}`

    const root = await makeProject("--template", "empty")
    await succeed(cli(["add-app", "orders", "--react", "--no-verify"], { cwd: root }))
    const markup = `<img src=${origin}/markup>`
    edit(root, "src/tools/orders.ts", "Shape the view", markup)
    edit(root, "src/tools/orders.ts", "Tool.Readonly, true", "Tool.Readonly, false")
    appendFileSync(
      join(root, "src/views/orders.tsx"),
      `fetch("${origin}/data").then((reply) => reply.text(), () => "Blocked").then((text) => {
        document.body.appendChild(document.createElement("output")).textContent = text
      })\n`
    )
    const { stderr, url } = await startPreview(root)
    const { page, texts, view } = await open(url)
    await texts("output").toEqual(["Blocked"])
    await view.getByRole("button", { name: "Hours" }).press("Enter")
    await texts("td:first-child").toEqual(["Connect a client", markup, "Write the tool's handler"])
    expect(await view.getByText("Refresh").count()).toBe(0)
    await page.getByRole("log").getByText(`Blocked ${origin}/data (connect-src)`).waitFor()
    expect(hits).toEqual([])

    edit(root, "src/apps/orders.ts", "connectDomains: []", `connectDomains: ["${origin}"]`)
    await texts("output").toEqual(["From the API"])
    await texts("td:first-child").toHaveLength(3)
    expect(new Set(hits)).toEqual(new Set(["/data"]))
    expect(stderr().match(/"name":"orders"/g)).toHaveLength(1)

    const status = async (address: string, headers: Record<string, string>) => {
      const [response] = await once(
        request(address, { method: "POST", headers }).end("{}"),
        "response"
      )
      return response.resume().statusCode
    }
    expect(await status(`${url}open`, {})).toBe(200)
    for (const headers of [{ origin }, { origin: "null" }, { host: "example.com" }])
      expect(await status(`${url}open`, headers)).toBe(403)
    expect(await status(new URL("/open", url).href, {})).toBe(403)
  })

  it("runs the examples of docs/apps.md, and saves a picture", async () => {
    const root = await makeProject("--with", "apps")
    const page = readText(CHECKOUT, "docs/apps.md")
    const commands = codeBlocks(page, "sh")
    await runExamples(
      commands.filter((it) => it.includes("add-app")),
      { cwd: root, noVerify: true }
    )
    for (const [path, code] of fileBlocks(page)) writeText(root, path, code)
    appendFileSync(join(root, "src/tools/index.ts"), 'export { markSeen } from "./mark-seen.ts"\n')
    await runScript(root, "check")
    await succeed(exec("npx", ["vitest", "run", "test/apps", "world-clock"], { cwd: root }))

    await runExamples(
      commands.filter((it) => it.includes("--screenshot")),
      { cwd: root }
    )
    const picture = readFileSync(join(root, "orders.png"))
    expect([picture.toString("latin1", 1, 4), picture.readUInt32BE(16)]).toEqual(["PNG", 800])

    appendFileSync(
      join(root, "src/views/orders.ts"),
      'view.call("current_time", { zone: "" })\nthrow new Error("Oops")\n'
    )
    const failed = await cli(["preview", "orders", "--screenshot", "orders.png"], { cwd: root })
    expect([failed.exitCode, failed.stdout]).toEqual([1, expect.stringContaining("Oops")])

    edit(root, "src/tools/orders.ts", /total/g, "sum")
    const { stdout } = await exec("npx", ["tsc"], { cwd: root })
    expect(stdout).toMatch(/views\/orders\.ts.*"total"/)
    expect(stdout).toMatch(/views\/orders\.ts.*'zone'/)
  })
})

const SHAPES = `import { Effect, Schema } from "effect"
import { McpSchema, Tool } from "effect/ai"
import { McpToolkit } from "#kit"

const giving = <const Name extends string, S extends Schema.Top>(name: Name, success: S, value: S["Type"]) =>
  McpToolkit.handler(Tool.make(name, { success }), () => Effect.succeed(value as never))

export const list = giving("list", Schema.Array(Schema.Date), [new Date(0)])
export const text = giving("text", Schema.String, "Hello")
export const digits = giving("digits", Schema.String, "12")
export const named = giving("named", Schema.Struct({ result: Schema.Int }), { result: 1 })
export const nothing = giving("nothing", Schema.Void, undefined)
export const own = giving("own", McpSchema.CallToolResult, new McpSchema.CallToolResult({ content: [{ type: "text", text: '{"a":1}' }] }))
export const long = giving("long", Schema.Struct({ text: Schema.String }), { text: "Line\\n".repeat(20_000) })
`

const CALLING = `import { View } from "#kit/apps/view"
import type * as tools from "../tools/index.ts"

const { call } = View.connect<typeof tools, typeof tools.orders>()
const all: [ReadonlyArray<string>, string, string, { result: number }, void, unknown, unknown] = await Promise.all([
  call("list"), call("text"), call("digits"), call("named"), call("nothing"), call("own"),
  call("long").catch((error) => error.message)
])
document.body.textContent = JSON.stringify(all)
`

it("shows a result's images in the generated views", async () => {
  const root = await makeProject("--template", "empty")
  for (const command of [
    "add-tool chart",
    "add-tool plot",
    "add-app chart --tool chart",
    "add-app plot --tool plot --react"
  ])
    await succeed(cli([...command.split(" "), "--no-verify"], { cwd: root }))
  for (const name of ["chart", "plot"]) {
    writeText(
      root,
      `src/tools/${name}.ts`,
      `import { Effect } from "effect"
      import { McpSchema, Tool } from "effect/ai"
      import { McpToolkit } from "#kit"
      const content = [{ type: "image", mimeType: "image/png", data: new Uint8Array([1, 2, 3]) }] as const
      export const ${name} = McpToolkit.handler(Tool.make("${name}", { success: McpSchema.CallToolResult }), () => Effect.succeed(new McpSchema.CallToolResult({ content })))`
    )
  }
  writeText(
    root,
    "test/images.test.ts",
    `import { expect, it } from "@effect/vitest"
    import { Effect } from "effect"
    import { AppHarness } from "#kit/apps/testing"
    import * as apps from "../src/apps/index.ts"
    import { server } from "../src/server.ts"
    it.live.each(Object.values(apps))("shows", (app) => Effect.map(AppHarness.open(server, app), ({ document }) => {
      expect(document.querySelector("img")?.src).toBe("data:image/png;base64,AQID")
    }))`
  )
  await succeed(exec("npx", ["tsc"], { cwd: root }))
  await succeed(exec("npx", ["vitest", "run", "images"], { cwd: root }))
})

it("gives a view what a handler returned, of any shape, and never a page for the whole", async () => {
  const root = await makeProject("--template", "empty", "--with", "paging")
  await succeed(cli(["add-app", "orders", "--no-verify"], { cwd: root }))
  writeText(root, "src/tools/shapes.ts", SHAPES)
  appendFileSync(join(root, "src/tools/index.ts"), 'export * from "./shapes.ts"\n')
  writeText(root, "src/views/orders.ts", CALLING)
  writeText(
    root,
    "test/shapes.test.ts",
    `import { it } from "@effect/vitest"
    import { Effect } from "effect"
    import { writeFileSync } from "node:fs"
    import { AppHarness } from "#kit/apps/testing"
    import { orders } from "../src/apps/orders.ts"
    import { server } from "../src/server.ts"
    it.live("runs", () => Effect.map(AppHarness.open(server, orders), ({ document }) => writeFileSync("shown.json", document.body.textContent)))`
  )
  await succeed(exec("npx", ["tsc"], { cwd: root }))
  await succeed(exec("npx", ["vitest", "run", "shapes"], { cwd: root }))

  expect(JSON.parse(readText(root, "shown.json"))).toEqual([
    ["1970-01-01T00:00:00.000Z"],
    "Hello",
    "12",
    { result: 1 },
    null,
    { a: 1 },
    expect.stringContaining("only a first page")
  ])
})

it.runIf(hasEngine.sqlite)(
  "gives a view the whole result of a task, and never its id",
  async () => {
    const root = await makeProject("--template", "empty", "--with", "paging")
    for (const command of ["add-tool report --task", "add-app report --tool report"])
      await succeed(cli([...command.split(" "), "--no-verify"], { cwd: root }))
    const slow = 'yield* Effect.sleep("2500 millis")\nreturn { text: "x".repeat(50_000) }'
    edit(root, "src/tools/report.ts", "return {}", slow)
    appendFileSync(join(root, ".env.test"), "\nMCP_TASK_WAIT=1\n")
    writeText(
      root,
      "test/slow.test.ts",
      `import { expect, it } from "@effect/vitest"
    import { Effect } from "effect"
    import { AppHarness } from "#kit/apps/testing"
    import { report } from "../src/apps/report.ts"
    import { server } from "../src/server.ts"
    it.live("waits", () => Effect.map(AppHarness.open(server, report), ({ document, result }) => {
      expect(result.structuredContent).toHaveProperty("taskId")
      expect(document.querySelector("section")?.textContent).toContain("x".repeat(50_000))
    }))`
    )
    await succeed(exec("npx", ["tsc"], { cwd: root }))
    await succeed(exec("npx", ["vitest", "run", "slow"], { cwd: root }))
  }
)

it("runs the examples of docs/skills.md, and records apps and skills in a snapshot", async () => {
  const root = await makeProject("--with", "apps")
  const page = readText(CHECKOUT, "docs/skills.md")
  writeText(root, "../pdf-forms/SKILL.md", "---\nname: pdf-forms\ndescription: Fills forms\n---\n")
  writeText(root, "../pdf-forms/scripts/fill.js", "var unused  = 1;")
  const { stdout } = await runExamples(codeBlocks(page, "sh"), { cwd: root })
  expect(stdout).toMatch(
    /serves the skill refund-policy[^]*# Refund policy[^]*serves the skill pdf-forms/
  )
  for (const [path, code] of fileBlocks(page)) writeText(root, path, code)
  await runScript(root, "check")
  await succeed(exec("npx", ["vitest", "run", "test/skills"], { cwd: root }))

  const snapshot = ["verify", "--snapshot", join(tempDir(), "snapshot.json")]
  await succeed(cli(snapshot, { cwd: root }))
  appendFileSync(join(root, "skills/refund-policy/SKILL.md"), "More text.\n")
  for (const item of [
    ["skill", "pdf-forms"],
    ["app", "world_clock"]
  ])
    await succeed(cli(["remove", ...item, "--no-verify"], { cwd: root }))
  const changed = await cli(snapshot, { cwd: root })
  expect(changed.stdout).toContain("skill skill://pdf-forms/SKILL.md: removed")
  expect(changed.stdout).toContain("ui://world_clock/view.html: removed")
  expect(changed.stdout).not.toContain("refund-policy")

  writeText(root, "skills/refund-policy/.env", "KEY=1")
  expect((await cli(["list"], { cwd: root })).stderr).toContain("may hold secrets")
})
