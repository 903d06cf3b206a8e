import { expect, it } from "vitest"
import { CHECKOUT, makeProject, readText, runExamples, writeText } from "../support/cli.ts"
import { readJson } from "../support/json.ts"
import { codeBlocks } from "../support/markdown.ts"

it.skipIf(process.platform === "win32")("runs the examples of docs/shipping.md", async () => {
  const root = await makeProject("--template", "empty")
  const page = readText(CHECKOUT, "docs/shipping.md")
  writeText(root, ".env.example", codeBlocks(page, "dotenv").join(""))
  await runExamples(codeBlocks(page, "sh"), { cwd: root })

  const { name, packages } = readJson(root, "release/server.json")
  expect(name).toBe("io.github.acme/my-server")
  expect(packages[0].environmentVariables).toMatchObject([
    { name: "WORKSPACE", isRequired: true, isSecret: false },
    { name: "REGION", default: "eu" },
    { name: "ARCHIVE_CODE", isSecret: true }
  ])
})
