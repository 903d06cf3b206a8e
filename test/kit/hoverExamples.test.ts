/** The examples in the kit's doc comments are fragments, so they cannot run. The compiler reads them. */
import { readdirSync } from "node:fs"
import { join, posix } from "node:path"
import { parseSync } from "rolldown/utils"
import { expect, it } from "vitest"
import { CHECKOUT, exec, readText, tempDir, writeText } from "../support/cli.ts"

const KIT = join(CHECKOUT, "src/kit")
const files = readdirSync(KIT, { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => file.endsWith(".ts"))

const exportsOf = (folder: string, file: string) =>
  parseSync(file, readText(folder, file))
    .module.staticExports.flatMap(({ entries }) => entries)
    .flatMap(({ exportName }) => exportName.name ?? [])

/** Where each name comes from. A later index wins. */
const sources = new Map(
  [
    ...["sql/", "http/", "ai/", ""].map((part) => [
      join(CHECKOUT, "node_modules/effect/dist"),
      `${part}index.js`
    ]),
    ...files.filter((file) => posix.basename(file) === "index.ts").map((file) => [KIT, file])
  ].flatMap(([folder, file]) =>
    exportsOf(folder!, file!).map((name) => [name, join(folder!, file!)] as const)
  )
)

const examples = files.flatMap((file) =>
  [...readText(KIT, file).matchAll(/@example\r?\n([^]*?)(?=@example|\*\/)/g)].map(
    ([, text], index) => ({
      name: `${file.replace(/\W/g, "_")}_${index}.tsx`,
      code: text!.replace(/^ *\* ?/gm, "")
    })
  )
)

const asModule = (code: string) => {
  const imports = [...new Set(code.match(/(?<![.\w])\w+/g))]
    .filter((name) => sources.has(name) && !["Array", "Number", "String"].includes(name))
    .map((name) => `import { ${name} } from ${JSON.stringify(sources.get(name))}`)
  const statements = code
    .replace(/^import .*|^export (default )?/gm, "")
    .replace(/\.\.\.(?= ?[)}])/g, "...elided")
  const body = /^\w+: /.test(statements) ? `({\n${statements}})` : statements
  return [...imports, `export async function* example() {\n${body}\n}`].join("\n")
}

/** Other errors follow from the names that a fragment does not declare. */
const MISTAKE = /error TS1\d{3}:|does not exist on type 'typeof|only specify known properties/

it("shows only functions and options that exist", async () => {
  const folder = tempDir()
  for (const { code, name } of examples) writeText(folder, name, asModule(code))
  const compilerOptions = {
    jsx: "preserve",
    lib: ["es2023", "dom"],
    typeRoots: [join(CHECKOUT, "node_modules/@types")]
  }
  const include = ["*.tsx", join(KIT, "**/*.d.ts")]
  const config = { extends: join(CHECKOUT, "tsconfig.json"), compilerOptions, include }
  writeText(folder, "tsconfig.json", JSON.stringify(config))
  writeText(folder, "package.json", '{ "type": "module" }')
  writeText(folder, "mistake.tsx", asModule('McpToolkit.handle()\nMcpPrompt.make({ nome: "" })'))
  const tsc = join(CHECKOUT, "node_modules/typescript/bin/tsc")
  const { stdout } = await exec(process.execPath, [tsc], { cwd: folder })

  expect(examples.length).toBeGreaterThan(50)
  expect(stdout.split(/\r?\n(?! )/).filter((error) => MISTAKE.test(error))).toEqual([
    expect.stringMatching(/^mistake\.tsx.*'handle' does not exist/),
    expect.stringMatching(/^mistake\.tsx.*'nome' does not exist/s)
  ])
})
