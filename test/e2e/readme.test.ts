import { join } from "node:path"
import { expect, it } from "vitest"
import { CHECKOUT, makeProject, readText, runExamples, tempDir } from "../support/cli.ts"
import { codeBlocks } from "../support/markdown.ts"

const onUnix = it.skipIf(process.platform === "win32")

onUnix("the README's session prints and writes what it shows", async () => {
  const cwd = await makeProject()
  const readme = readText(CHECKOUT, "README.md")
  const session = codeBlocks(readme, "console").join("").split("$ cd my-server\n")[1] ?? ""
  const exchanges = [...session.matchAll(/^\$ (.+)\n([^$]*)/gm)]

  expect(exchanges).toHaveLength(2)
  for (const [, command = "", shown = ""] of exchanges) {
    expect((await runExamples([command], { cwd })).stdout).toContain(shown.trim())
  }
  expect([readText(cwd, "src/tools/get-weather.ts")]).toEqual(codeBlocks(readme, "ts"))
})

onUnix("the example of docs/commands.md creates a project", async () => {
  const cwd = tempDir()
  await runExamples(codeBlocks(readText(CHECKOUT, "docs/commands.md"), "sh"), { cwd })

  expect(JSON.parse(readText(join(cwd, "notes"), "package.json")).description).toBe(
    "Search my notes"
  )
})
