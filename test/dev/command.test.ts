import { readdirSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { showMirrored } from "../../src/dev/mirror.ts"
import { cli, makeProject, succeed } from "../support/cli.ts"
import { connect, saveTool, sayProject, until } from "./support.ts"

it("answers a call with the code of the save before it, or with that code's error", async () => {
  const root = await sayProject()
  const { call } = await connect(root, "2025-11-25")
  expect(await call("say")).toBe("one")
  saveTool(root, "say", 'return "two')
  expect(await call("say")).toMatch(/^ERROR .*src\/tools\/say\.ts:12/s)
  saveTool(root, "say", 'return "two"')
  expect(await call("say")).toBe("two")
})

it("shows in a terminal that a call ended the client's server, but not that a build failed", async () => {
  const root = await sayProject()
  const { call } = await connect(root, "2025-11-25")
  const faults: Array<string> = []
  onTestFinished(
    showMirrored(root, (event) => event.type === "fault" && faults.push(event.message))
  )
  saveTool(root, "say", 'return "two')
  await call("say")
  saveTool(root, "say", 'process.kill(process.pid, "SIGKILL"); return "two"')
  await call("say")
  await until(() =>
    expect(faults).toEqual([expect.stringMatching(/^The server (was ended|exited)/)])
  )
})

it("answers what was sent before the end of input, and then leaves no build behind", async () => {
  const root = await sayProject()
  const { stdout } = await succeed(
    cli(["dev", root], { input: '{"jsonrpc":"2.0","id":1,"method":"ping"}' })
  )
  expect(JSON.parse(stdout)).toEqual({ jsonrpc: "2.0", id: 1, result: {} })
  const left = readdirSync(join(root, ".effect-mcp-dev"))
  expect(left.filter((name) => /^\d+$/.test(name))).toEqual([])
})

it("names the feature that --http needs", async () => {
  expect(await cli(["dev", await makeProject(), "--http"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("add-feature http")
  })
})
