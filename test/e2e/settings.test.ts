import { appendFileSync, rmSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { beforeAll, expect, it } from "vitest"
import {
  MCPB,
  CHECKOUT,
  cli,
  exec,
  makeProject,
  readText,
  readTree,
  runScript,
  succeed,
  tempDir,
  writeText
} from "../support/cli.ts"
import { listenOnLoopback } from "../support/loopback.ts"
import { fileBlocks } from "../support/markdown.ts"

const VALUE = "acme-internal"

const TOOL = `import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpToolkit } from "#kit"
import { Workspace } from "../services/index.ts"

const Where = Tool.make("where", {
  description: \`Name the workspace, \${process.env["WORKSPACE"]}.\`,
  parameters: Schema.Struct({ crash: Schema.optionalKey(Schema.Boolean) }),
  success: Schema.Array(Schema.String)
})

export const where = McpToolkit.handler(
  Where,
  Effect.fn(function* ({ crash }) {
    const workspace = yield* Workspace
    if (crash) throw new Error(\`Lost \${workspace}\`)
    return [workspace]
  })
)
`

let root: string
const run = (args: ReadonlyArray<string>, env = {}) => cli(args, { cwd: root, env })

const without = async (file: string, test: () => Promise<void>) => {
  const text = readText(root, file)
  rmSync(join(root, file))
  await test().finally(() => writeText(root, file, text))
}

beforeAll(async () => {
  root = await makeProject("--template", "empty", "--with", "http,webhooks,cli")
  for (const [path, text] of fileBlocks(readText(CHECKOUT, "docs/project.md")))
    appendFileSync(join(root, path), text)
  appendFileSync(
    join(root, "src/services/index.ts"),
    'export { Workspace } from "./workspace.ts"\n'
  )
  writeText(root, "src/tools/where.ts", TOOL)
  writeText(root, "src/tools/index.ts", 'export { where } from "./where.ts"\n')
  // Everything below must also hold for files that an editor saved with a byte order mark.
  for (const file of ["package.json", "effect-mcp.json", ".env", ".env.test"])
    writeText(root, file, `\uFEFF${readText(root, file)}`)
})

it("runs the tests on .env.test, and never on .env", async () => {
  await runScript(root, "test")
  await without(".env.test", async () => {
    const { all, exitCode } = await exec("npx", ["vitest", "run", "test/server"], { cwd: root })
    expect(exitCode).toBe(1)
    expect(all).toContain("WORKSPACE is not set.\nTests take their settings from .env.test.")
  })
})

it("names a missing setting in one line, from every entry", () =>
  without(".env", async () => {
    for (const args of [["dist/main.js"], ["dist/http.js"], ["dist/cli.js", "where"]]) {
      const env = { MCP_AUTH: "none", PORT: "0", MCP_WEBHOOK_STORE: "memory" }
      expect(await exec(process.execPath, args, { cwd: root, env, input: "" })).toMatchObject({
        exitCode: 1,
        all: "The setting WORKSPACE is not set."
      })
    }
  }))

it("the command line reads the project's .env from any folder, and the shell wins", async () => {
  const where = async (env = {}) => {
    const args = [join(root, "dist/cli.js"), "where"]
    return JSON.parse((await succeed(exec(process.execPath, args, { cwd: tempDir(), env }))).stdout)
  }
  expect([await where(), await where({ WORKSPACE: "shell" })]).toEqual([[VALUE], ["shell"]])
})

it("the command line does not send the token in .env to the server at --url", async () => {
  const tokens: Array<unknown> = []
  const port = await listenOnLoopback(
    createServer(({ headers }, response) => {
      tokens.push(headers.authorization)
      response.writeHead(401).end()
    })
  )
  await exec(process.execPath, ["dist/cli.js", "--url", `http://127.0.0.1:${port}/mcp`, "where"], {
    cwd: root
  })

  expect(readText(root, ".env")).toMatch(/MCP_AUTH_TOKEN=\S/)
  expect(tokens).toEqual([undefined])
})

it("over HTTP, a secret in console.log is masked too", async () => {
  const script = `process.on("exit", () => console.log("It is", process.env.A_TOKEN)); import("./dist/http.js")`
  const { stdout } = await exec(process.execPath, ["-e", script], {
    cwd: root,
    env: { A_TOKEN: "in-a-variable", PORT: "none" }
  })

  expect(stdout).toContain("It is <redacted>")
})

it("says to set it in .env", () =>
  without(".env", async () => {
    for (const args of [["list"], ["call", "where"], ["verify"], ["pack", "--mcpb"]]) {
      expect(await run([...args, ...(args[0] === "pack" ? ["--author", "A"] : [])])).toMatchObject({
        exitCode: 1,
        all: expect.stringContaining("Set WORKSPACE in .env")
      })
    }
  }))

it("calls with --env over the shell over .env", async () => {
  const where = async (args: Array<string>, env = {}) =>
    JSON.parse((await succeed(run(["call", "where", ...args], env))).stdout)
  expect(await where([])).toEqual([VALUE])
  expect(await where([], { WORKSPACE: "shell" })).toEqual(["shell"])
  expect(await where(["--env", "WORKSPACE=flag"], { WORKSPACE: "shell" })).toEqual(["flag"])
})

it("points at --env when that gave the setting", async () => {
  for (const args of [["call", "where"], ["verify"]]) {
    const { all } = await run([...args, "--env", "WORKSPACE="])
    expect(all).toContain("Correct --env WORKSPACE=VALUE.")
  }
})

it("names the source of a crash, and no value from .env", async () => {
  const { stderr } = await run(["call", "where", "crash=true"])
  expect(stderr).toContain("Lost <WORKSPACE>")
  expect(stderr).toContain("src/tools/where.ts:16:")
})

it("verifies with a deployment's settings in .env, and counts a warning once", async () => {
  const deployment = "MCP_AUTH=none\nMCP_PUBLIC_URL=oops\nPORT=oops\nMCP_WEBHOOK_STORE=.env/oops\n"
  writeText(root, ".env", readText(root, ".env") + deployment)
  expect((await succeed(run(["verify"]))).stdout).toContain("0 errors and 1 warning in")
})

it("hands a declared setting from the shell to the start from elsewhere, and no other", () =>
  without(".env", async () => {
    await succeed(run(["verify"], { WORKSPACE: "shell" }))
    await without(".env.example", async () => {
      expect((await run(["verify"], { WORKSPACE: "shell" })).stdout).toMatch(
        /The setting WORKSPACE is not set\.\n.*\n.*Declare WORKSPACE in \.env\.example/
      )
    })
  }))

it("grows and packs, and lets no value out of .env", async () => {
  const added = await succeed(run(["add-prompt", "recap", "--description", "Recap"]))
  const packed = await succeed(run(["pack", "--author", "A"]))
  expect(added.all + packed.all).not.toMatch(/acme-internal|gh release/)
  const manifest = await succeed(
    exec(process.execPath, [MCPB, "unpack", "release/my-server-0.1.0.mcpb", "unpacked"], {
      cwd: root
    })
  ).then(() => readText(root, "unpacked/manifest.json"))
  expect(manifest).toContain('"The workspace to search"')
  const holders = Object.entries(readTree(root)).filter(([, text]) => text.includes(VALUE))
  expect(holders.map(([path]) => path)).toEqual([".env"])
})
