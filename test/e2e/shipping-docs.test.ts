import { expect, inject, it } from "vitest"
import { CHECKOUT, exec, makeProject, readText, succeed, writeText } from "../support/cli.ts"
import { readJson } from "../support/json.ts"

const PRELUDE = 'set -e\ncreate-effect-mcp() { "$NODE" "$BIN" "$@"; }\n'

const blocksIn = (language: string): string =>
  [...readText(CHECKOUT, "docs/shipping.md").matchAll(/```(\w+)\n(.*?)```/gs)]
    .flatMap(([, name, code]) => (name === language ? code : []))
    .join("")

it.skipIf(process.platform === "win32")("runs the examples of docs/shipping.md", async () => {
  const root = await makeProject("--template", "empty")
  writeText(root, ".env.example", blocksIn("dotenv"))
  const env = { NODE: process.execPath, BIN: inject("bin") }
  await succeed(exec("bash", ["-c", PRELUDE + blocksIn("sh")], { cwd: root, env }))

  const { name, packages } = readJson(root, "release/server.json")
  expect(name).toBe("io.github.acme/my-server")
  expect(packages[0].environmentVariables).toMatchObject([
    { name: "WORKSPACE", isRequired: true, isSecret: false },
    { name: "REGION", default: "eu" },
    { name: "ARCHIVE_CODE", isSecret: true }
  ])
})
