import { Client } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import { appendFileSync, cpSync, mkdirSync } from "node:fs"
import { delimiter, dirname, join } from "node:path"
import { pathToFileURL } from "node:url"
import { beforeAll, describe, expect, it } from "vitest"
import { OFFERED_FEATURES } from "../../src/generate/feature.ts"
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
import { anyEngine, worksHere } from "../support/database.ts"
import { homeAt } from "../support/home.ts"
import { codeBlocks } from "../support/markdown.ts"

const git = (cwd: string, ...args: Array<string>) =>
  succeed(
    exec("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd })
  )

/** Calls the starter through the official client, from a copy of dist/ with nothing around it. */
const expectTheTime = async (root: string, env: Record<string, string> = {}) => {
  const alone = tempDir()
  cpSync(join(root, "dist"), alone, { recursive: true })
  const client = new Client({ name: "test", version: "1.0.0" })
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [join(alone, "main.js")], env })
  )
  try {
    await client.listTools()
    const result = await client.callTool({
      name: "current_time",
      arguments: { timeZone: "Asia/Tokyo" }
    })
    expect(result.structuredContent).toEqual({
      timeZone: "Asia/Tokyo",
      time: expect.stringMatching(/\+09:00$/)
    })
  } finally {
    await client.close()
  }
}

it("the empty template checks, builds, passes its tests and verifies", async () => {
  const cwd = await makeProject("--template", "empty")
  await runScript(cwd, "check")
  await runScript(cwd, "test")
  const { findings } = JSON.parse((await succeed(cli(["verify", "--json"], { cwd }))).stdout)
  // Any server may start slowly on a busy machine.
  const isFault = ({ id, level }: Record<string, string>) =>
    level !== "info" && id !== "startup-slow"
  expect(findings.filter(isFault)).toEqual([])
})

it("a clean clone of the starter passes what its workflow runs", async () => {
  const cwd = tempDir()
  await succeed(cli(["origin", "--no-install", "--pm", "npm"], { cwd }))
  await git(join(cwd, "origin"), "add", ".")
  await git(join(cwd, "origin"), "commit", "-m", "Start")
  await git(cwd, "clone", "origin", "a clöne")
  const root = join(cwd, "a clöne")
  const commands = [...readText(root, ".github/workflows/ci.yml").matchAll(/- run: npm (.+)/g)]

  expect(commands).toHaveLength(3)
  for (const [, words = ""] of commands) await succeed(exec("npm", words.split(" "), { cwd: root }))
  await expectTheTime(root)
  expect((await git(root, "status", "--porcelain")).stdout).toBe("")
})

it("an add before the first install installs, so that its files pass the check", async () => {
  const cwd = join(tempDir(), "fresh")
  await succeed(cli([cwd, "--yes", "--template", "empty", "--no-install", "--no-git"]))
  const api = join(CHECKOUT, "fixtures/openapi/swagger.json")

  await succeed(cli(["add-openapi", api, "--name", "shop"], { cwd }))
  await runScript(cwd, "check")
})

describe("every feature together", () => {
  let PATH: string

  beforeAll(async () => {
    const prefix = tempDir()
    writeText(prefix, "package.json", '{"allowScripts":{"bun":true,"pnpm":true}}')
    await succeed(
      exec("npm", ["install", "pnpm@12.31.0", "yarn@1.22.22", "bun@1.5.0"], { cwd: prefix })
    )
    PATH = [join(prefix, "node_modules/.bin"), process.env["PATH"]].join(delimiter)
  })

  it.each(["npm", "pnpm", "yarn", "bun"])(
    "installs, verifies and passes its tests with %s",
    async (pm) => {
      const root = join(tempDir(), "my-server")
      const features = OFFERED_FEATURES.filter((it) => worksHere(it) && !it.isServerless).map(
        ({ name }) => name
      )
      const env = { PATH, ...anyEngine }
      const { stdout } = await succeed(
        cli([root, "--yes", "--pm", pm, "--with", features.join(), "--json"], { env })
      )

      expect(JSON.parse(stdout)).toMatchObject({ ok: true, verified: true, findings: [] })
      for (const script of ["check", "test"])
        await succeed(exec(pm, ["run", script], { cwd: root, env }))
      await expectTheTime(root, anyEngine)
    }
  )
})

it("installs globally from a git URL, and does its main job", async () => {
  const [repository, prefix] = [tempDir(), tempDir()]
  const files = await git(CHECKOUT, "ls-files", "--cached", "--others", "--exclude-standard", "-z")
  const deleted = (await git(CHECKOUT, "ls-files", "--deleted", "-z")).stdout.split("\0")
  for (const file of files.stdout.split("\0").filter((path) => !deleted.includes(path))) {
    mkdirSync(dirname(join(repository, file)), { recursive: true })
    cpSync(join(CHECKOUT, file), join(repository, file))
  }
  await git(repository, "init")
  await git(repository, "add", ".")
  await git(repository, "commit", "-m", "Copy")
  await succeed(
    exec("npm", ["install", "--global", "--prefix", prefix, `git+${pathToFileURL(repository)}`], {
      cwd: prefix
    })
  )
  await succeed(
    exec(join(prefix, "bin/create-effect-mcp"), ["my-server", "--yes"], {
      cwd: prefix
    })
  )

  await expectTheTime(join(prefix, "my-server"))
})

it.skipIf(process.platform === "win32")(
  "the examples in a project's README and AGENTS.md work",
  async () => {
    const cwd = await makeProject()
    const env = homeAt(tempDir())
    const [readme, agents] = [readText(cwd, "README.md"), readText(cwd, "AGENTS.md")]
    writeText(cwd, "src/tools/divide.ts", codeBlocks(agents, "ts").join("\n"))
    appendFileSync(join(cwd, "src/tools/index.ts"), 'export { divide } from "./divide.ts"\n')
    const lines = codeBlocks(readme + agents, "sh").flatMap(
      (block) => block.match(/^create-effect-mcp .*/gm) ?? []
    )

    expect(lines.length).toBeGreaterThan(5)
    for (const line of lines) await runExamples([line], { cwd, env })
    expect(
      (await succeed(cli(["call", "divide", "dividend=6", "divisor=3"], { cwd }))).stdout
    ).toContain('"quotient": 2')
    await runScript(cwd, "check")
  }
)
