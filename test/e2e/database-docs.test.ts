import { readdirSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import {
  CHECKOUT,
  exec,
  cli,
  tempDir,
  readText,
  runExamples,
  succeed,
  writeText
} from "../support/cli.ts"
import { emptyDatabaseUrl, hasEngine } from "../support/database.ts"
import { codeBlocks, fileBlocks } from "../support/markdown.ts"

const engine = hasEngine.sqlite ? "sqlite" : "postgres"

it.skipIf(process.platform === "win32" || !hasEngine[engine])(
  "runs the examples of docs/database.md",
  async () => {
    const page = readText(CHECKOUT, "docs/database.md")
    const [addTable = "", calls = "", addMigration = ""] = codeBlocks(page, "sh")
    // With packages of its own, so that add-table has to install the drivers.
    const cwd = join(tempDir(), "my-server")
    await succeed(cli([cwd, "--yes", "--no-git", "--pm", "npm"]))
    expect(readdirSync(join(cwd, "node_modules/@effect")).join()).not.toContain("sql")
    const edit = (path: string, change: (text: string) => string) =>
      writeText(cwd, path, change(readText(cwd, path)))
    writeText(cwd, ".env", `DATABASE_URL=${await emptyDatabaseUrl(engine)}\n`)
    await runExamples([addTable, addMigration], { cwd, noVerify: true })
    expect((await runExamples([calls], { cwd })).stdout).toMatch(/"items".*Fix the login page/s)

    for (const [path, code] of fileBlocks(page)) writeText(cwd, path, code)
    edit("src/tools/index.ts", (text) => `${text}export { closeAll } from "./close-all.ts"\n`)
    edit("src/services/tickets.ts", (text) =>
      `import { teamOf } from "../team.ts"\n${text}`.replace(
        "owner: Caller.ownerOf(caller)",
        page.match(/(?<=`)owner: teamOf[^`]+/)![0]
      )
    )
    const [field, optional, column] = page.match(/(?<=`)priority: [^`]+/g)!
    edit("src/tables/ticket.ts", (text) =>
      text
        .replace("const fields = {", `$& ${field},`)
        .replace("due: Schema.optionalKey(fields.due)", `$&, ${optional}`)
        .replace("columns: {", `$& ${column},`)
    )
    for (const script of ["format", "check", "test"])
      await succeed(exec("npm", ["run", script], { cwd }))
    expect((await runExamples([calls], { cwd })).stdout.match(/"priority": ?null/g)).toHaveLength(3)
  }
)
