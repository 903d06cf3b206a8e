import * as fs from "node:fs"
import { join } from "node:path"
import { build, type OutputOptions } from "rolldown"
import { expect, it } from "vitest"
import { warmStart } from "../../../src/kit/build/warmStart.ts"
import { exec, succeed, tempDir, writeText } from "../../support/cli.ts"

// Gives every Node a cache folder, and says on stderr whether V8 took the stored code.
const SPY = `
require("node:module").getCompileCacheDir = () => process.env.CACHE
const vm = require("node:vm")
vm.Script = class extends vm.Script {
  constructor(...args) {
    super(...args)
    console.error(this.cachedDataRejected === false ? "warm" : "cold")
  }
}`

const greeting = (word: string) => `export const greet = (name) => \`${word}, \${name}\``

const project = () => {
  const root = tempDir()
  const cache = tempDir()
  writeText(root, "package.json", '{"type":"module"}')
  writeText(root, "spy.cjs", SPY)
  writeText(root, "main.js", 'import { greet } from "effect"\nconsole.log(await greet("a/Ada"))')
  return {
    root,
    cache,
    bundle: (effect: string, own: OutputOptions = {}) => {
      writeText(root, "node_modules/effect/index.js", effect)
      const output = { dir: "dist", chunkFileNames: "[name].js", minify: true, ...own }
      return build({
        cwd: root,
        input: "main.js",
        platform: "node",
        output,
        plugins: [warmStart()]
      })
    },
    start: async (folder: string | null = cache) => {
      const options = { cwd: root, env: { CACHE: folder ?? undefined } }
      const args = ["--require", "./spy.cjs", "dist/main.js"]
      const { stderr, stdout } = await succeed(exec(process.execPath, args, options))
      return `${stderr}: ${stdout}`
    }
  }
}

it("starts from the stored code the second time", async () => {
  const { bundle, start } = project()
  await bundle(greeting("Hello"))
  expect([await start(), await start()]).toEqual(["cold: Hello, a/Ada", "warm: Hello, a/Ada"])
})

it("does not run the stored code of an earlier build of the same length", async () => {
  const { bundle, cache, start } = project()
  await bundle(greeting("Hello"))
  await start()
  await bundle(greeting("Howdy"))
  expect([await start(), await start()]).toEqual(["cold: Howdy, a/Ada", "warm: Howdy, a/Ada"])
  expect(fs.readdirSync(cache)).toHaveLength(1)
})

it.for<[string, (stored: Buffer) => Buffer]>([
  ["empty", (stored) => stored.subarray(0, 0)],
  ["cut short", (stored) => stored.subarray(0, -40)],
  ["overwritten", (stored) => stored.fill(1, stored.length - 99)]
])("replaces stored code that is %s", async ([, damage]) => {
  const { bundle, cache, start } = project()
  await bundle(greeting("Hello"))
  await start()
  const file = join(cache, fs.readdirSync(cache)[0]!)
  fs.writeFileSync(file, damage(fs.readFileSync(file)))
  expect([await start(), await start()]).toEqual(["cold: Hello, a/Ada", "warm: Hello, a/Ada"])
})

it("starts when the cache is off or cannot be written", async () => {
  const { bundle, root, start } = project()
  await bundle(greeting("Hello"))
  for (const folder of [null, null, join(root, "missing"), join(root, "missing")]) {
    expect(await start(folder)).toBe("cold: Hello, a/Ada")
  }
})

it("hands the script what it imports", async () => {
  const { bundle, start } = project()
  await bundle(
    'import path, { sep } from "node:path/posix"\nexport const greet = (name) => sep + path.basename(name)'
  )
  expect([await start(), await start()]).toEqual(["cold: /Ada", "warm: /Ada"])
})

it("hands the script the helpers that it shares with other chunks", async () => {
  const { bundle, root, start } = project()
  const listed = (word: string) => `import * as words from "./words.js"
export const ${word} = (name) => [...Object.values(words), name].join()`
  writeText(root, "node_modules/effect/words.js", 'export const en = "Hello"')
  writeText(root, "words.js", 'export const en = "Bye"')
  writeText(root, "part.js", listed("part"))
  writeText(
    root,
    "main.js",
    'import { greet } from "effect"\nconsole.log(greet("Ada"), (await import("./part.js")).part("Bo"))'
  )
  await bundle(listed("greet"))
  expect(await start()).toBe("cold: Hello,Ada Bye,Bo")
  expect(fs.readdirSync(join(root, "dist"))).toContain("rolldown-runtime.js")
})

it("leaves code that loads modules as an ES module", async () => {
  const { bundle, root, start } = project()
  writeText(root, "node_modules/effect/later.js", greeting("Later"))
  await bundle('export const greet = async (name) => (await import("./later.js")).greet(name)')
  expect(await start()).toBe(": Later, a/Ada")
  expect(fs.readdirSync(join(root, "dist"))).toContain("later.js")
})

it.each([{ chunkFileNames: "[name]-[hash].js" }, { codeSplitting: false }])(
  "stands aside for %j",
  async (own) => {
    const { bundle, start } = project()
    await bundle(greeting("Hello"), own)
    expect(await start()).toBe(": Hello, a/Ada")
  }
)
