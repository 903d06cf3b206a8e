import { execa } from "execa"
import fc from "fast-check"
import { mkdtemp, rm, symlink, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { type Code, printSchemas } from "../../src/schema/print.ts"
import { printImports } from "../../src/schema/source.ts"
import { anySchema } from "../schema/support.ts"

/** Definitions as the text of one module. */
const printDefinitions = (definitions: ReadonlyArray<Code>): string =>
  [
    printImports(...definitions.map(({ imports }) => imports)),
    ...definitions.map(({ code }) => code)
  ]
    .join("\n\n")
    .concat("\n")

const patterns = [
  "[\\x00-\\x1f]",
  "^[\\w\\.\\-]+$",
  "a/b",
  "[]",
  "\\p{L}é👍🏽",
  "\\_",
  "(?<y>a)\\k<y>"
]

it("prints source that the compiler and the linter accept", async () => {
  const folder = await mkdtemp(join(tmpdir(), "printed-schemas-"))
  onTestFinished(() => rm(folder, { recursive: true }))
  await symlink(resolve("node_modules"), join(folder, "node_modules"), "junction")
  const schemas = [
    ...fc.sample(anySchema, { seed: 3, numRuns: Number(process.env.PROPERTY_RUNS ?? 150) }),
    ...patterns.map((pattern) => ({ type: "string", pattern })),
    {
      properties: {
        id: { type: "integer", maximum: 2 ** 63 },
        n: { maximum: 1.7976931348623157e308 }
      }
    }
  ]
  for (const [index, schema] of schemas.entries()) {
    const isLiteral = index % 3 === 1
    const printed = printSchemas([{ schema }], {
      closeObjects: !isLiteral,
      fillDefaults: !isLiteral
    })
    const { code, imports } = printed.schemas[0]!
    const root = { code: `export const root = ${code}`, imports }
    await writeFile(join(folder, `${index}.ts`), printDefinitions([...printed.definitions, root]))
  }
  const kit = `export * as Format from ${JSON.stringify(resolve("src/kit/Format.ts"))}`
  await writeFile(join(folder, "kit.ts"), kit)
  await writeFile(join(folder, "package.json"), '{"type":"module","imports":{"#kit":"./kit.ts"}}')
  const tsconfig = { extends: resolve("tsconfig.json"), include: ["*.ts"], exclude: [] }
  await writeFile(join(folder, "tsconfig.json"), JSON.stringify(tsconfig))

  const run = execa({ cwd: folder, preferLocal: true, reject: false, all: true })
  for (const { all, exitCode } of [
    await run`tsc`,
    await run`oxlint --deny-warnings --ignore-pattern node_modules`
  ]) {
    expect(exitCode, all).toBe(0)
  }
})
