import { appendFileSync, mkdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, inject, it } from "vitest"
import {
  CHECKOUT,
  cli,
  exec,
  linkDependencies,
  readText,
  succeed,
  tempDir,
  writeText
} from "../../support/cli.ts"
import { editJson } from "../../support/json.ts"
import { codeBlocks } from "../../support/markdown.ts"

it("shares a workspace package with the app, under the configuration in docs/fetch.md", async () => {
  const top = tempDir()
  const [root, shared, app] = [join(top, "my-server"), join(top, "shared"), join(top, "app")]
  const link = (from: string, name: string, to: string) => {
    mkdirSync(join(from, "node_modules", name, ".."), { recursive: true })
    symlinkSync(to, join(from, "node_modules", name), "junction")
  }
  await succeed(cli([root, "--yes", "--no-install", "--no-git", "--with", "fetch"]))
  linkDependencies(top)
  writeText(shared, "package.json", '{ "name": "@acme/shared", "type": "module" }')
  writeText(shared, "index.js", 'console.log("loaded")')
  link(root, "@acme/shared", shared)
  link(app, "@acme/shared", shared)
  link(app, "my-server", root)
  editJson(root, "package.json", ["dependencies"], { "@acme/shared": "workspace:*" })
  appendFileSync(join(root, "src/tools/index.ts"), 'import "@acme/shared"\n')
  writeText(app, "app.mjs", 'import "my-server/dist/fetch.js"\nimport "@acme/shared"')

  const copies = async () => {
    const rolldown = join(inject("nodeModules"), "rolldown/bin/cli.mjs")
    await succeed(exec(process.execPath, [rolldown, "-c"], { cwd: root }))
    const { stdout } = await succeed(exec(process.execPath, ["app.mjs"], { cwd: app }))
    return stdout.match(/loaded/g)?.length
  }
  expect(await copies()).toBe(2)
  const [config = ""] = codeBlocks(readText(CHECKOUT, "docs/fetch.md"), "ts")
  writeText(root, "rolldown.config.mts", config)
  expect(await copies()).toBe(1)
})
