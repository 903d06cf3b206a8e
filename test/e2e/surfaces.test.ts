import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { chromium } from "playwright-core"
import { afterAll, beforeAll, expect, it } from "vitest"
import {
  CHECKOUT,
  cli,
  exec,
  makeProject,
  readText,
  runExamples,
  runScript,
  succeed,
  writeText
} from "../support/cli.ts"
import { type HttpProcess, startHttp } from "../support/http.ts"
import { codeBlocks } from "../support/markdown.ts"

const SAVE_NOTE =
  "add-tool save_note --no-verify --param title:string --param pinned?:boolean --param tags?:string[]"

const NOISY = `import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpToolkit } from "#kit"

const Noisy = Tool.make("noisy", { description: "Print, and leak a timer", success: Schema.String })

export const noisy = McpToolkit.handler(Noisy, () =>
  Effect.sync(() => {
    console.log("noise")
    setInterval(() => {}, 1000)
    return "x".repeat(1_000_000)
  })
)
`

let root: string
let running: HttpProcess
let base: string

// The tools come after the features, and need no further step.
beforeAll(async () => {
  root = await makeProject("--with", "rest,rpc,cli")
  await succeed(cli([...SAVE_NOTE.split(" "), "--description", "Save a note"], { cwd: root }))
  writeText(root, "src/tools/noisy.ts", NOISY)
  const index = readText(root, "src/tools/index.ts")
  writeText(root, "src/tools/index.ts", `${index}export { noisy } from "./noisy.ts"\n`)
  await runScript(root, "test")
  running = await startHttp(join(root, "dist/http.js"))
  base = new URL(running.url).origin
})

afterAll(() => running.stop())

const post = (tool: string, args: unknown) =>
  fetch(`${base}/api/tools/${tool}`, {
    method: "POST",
    headers: { authorization: `Bearer ${running.token}` },
    body: JSON.stringify(args)
  })

it("adds the features to the empty template, one by one", async () => {
  const empty = await makeProject("--template", "empty")
  for (const feature of ["cli", "rpc"]) {
    await succeed(cli(["add-feature", feature, "--no-verify"], { cwd: empty }))
  }
  await succeed(cli(["add-feature", "rest"], { cwd: empty }))
  await runScript(empty, "check")
  await runScript(empty, "test")
})

it("keeps the command line's stdout for the result, whole, and exits", async () => {
  const run = (...words: Array<string>) =>
    exec(process.execPath, ["dist/cli.js", ...words], { cwd: root })
  const noisy = await succeed(run("noisy"))
  const saved = await succeed(run("save-note", "--title", "7", "--pinned", "--tags", "a"))

  expect([JSON.parse(noisy.stdout).length, noisy.stderr]).toEqual([1_000_000, "noise"])
  expect(JSON.parse(saved.stdout)).toEqual({ title: "7", pinned: true, tags: ["a"] })
  expect(await run("current-time", "--time-zone", "Mars")).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining("Unknown time zone")
  })
})

it.skipIf(process.platform === "win32")("runs the examples of docs/surfaces.md", async () => {
  const page = readText(CHECKOUT, "docs/surfaces.md").replaceAll("http://127.0.0.1:3000", base)
  const env = { MCP_AUTH_TOKEN: running.token }
  writeText(root, "test/docs.test.ts", codeBlocks(page, "ts").join(""))

  const { stdout } = await runExamples(codeBlocks(page, "sh"), { cwd: root, env })
  expect(stdout).toContain("Europe/Lisbon")
  await succeed(exec("npx", ["vitest", "run", "test/docs.test.ts"], { cwd: root, env }))
  await runScript(root, "check")
})

it("gives the same results through a second server, imported from /openapi.json", async () => {
  const second = await makeProject("--template", "empty")
  const header = `Authorization: Bearer ${running.token}`
  await succeed(
    cli(["add-openapi", `${base}/openapi.json`, "--name", "first", "--header", header], {
      cwd: second
    })
  )
  const call = async (tool: string, body: unknown) => {
    const words = ["call", tool, "--args", JSON.stringify({ body }), "--json"]
    const env = { FIRST_TOKEN: running.token }
    return JSON.parse((await cli(words, { cwd: second, env })).stdout)
  }

  for (const [tool, args] of [
    ["list_time_zones", { search: "Lisbon" }],
    ["save_note", { title: 'a "b" é', pinned: false, tags: ["x", "y"] }]
  ] as const) {
    const { result } = await call(tool, args)
    expect(result.structuredContent).toEqual(await (await post(tool, args)).json())
  }
  const { result } = await call("current_time", { timeZone: "Mars" })
  expect(result.isError).toBe(true)
  expect(result.content[0].text).toContain("Try list_time_zones.")
})

const executablePath = (process.env["PATH"] ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync)

it("signs in at /docs and sends a request, with no other host", async ({ skip }) => {
  if (!process.env["CI"]) skip(executablePath === undefined, "chromium is not on the PATH")
  const browser = await chromium.launch({ executablePath: executablePath ?? "chromium" })
  try {
    const page = await browser.newPage()
    const foreign: Array<string> = []
    const blocked: Array<string> = []
    await page.route(
      (url) => url.origin !== base,
      (route) => (foreign.push(route.request().url()), route.abort())
    )
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) blocked.push(message.text())
    })
    const signIn = async (token: string) => {
      await page.getByLabel("Token").fill(token)
      await page.getByRole("button", { name: "Sign in" }).click()
    }

    await page.goto(`${base}/docs`)
    await signIn("wrong")
    await page.getByText("does not accept this token").waitFor()
    await signIn(running.token)
    await page.getByText("/api/tools/current_time").click()
    await page.getByRole("button", { name: "Try it out" }).click()
    await page.locator("textarea").fill('{"timeZone":"Asia/Tokyo"}')
    await page.getByRole("button", { name: "Execute" }).click()

    expect(await page.locator(".live-responses-table").innerText()).toMatch(/200.*\+09:00/s)
    expect({ foreign, blocked }).toEqual({ foreign: [], blocked: [] })
  } finally {
    await browser.close()
  }
})
