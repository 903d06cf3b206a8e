import * as fs from "node:fs"
import { join } from "node:path"
import { build } from "rolldown"
import { describe, expect, inject, it } from "vitest"
import { CHECKOUT, exec, succeed, tempDir, writeText } from "../support/cli.ts"

// Gives every Node a compile cache, and prints the folder that it is asked to use.
const SPY = 'require("node:module").enableCompileCache = (folder) => console.log(folder)'

const UNSET = { NODE_COMPILE_CACHE: undefined, NODE_DISABLE_COMPILE_CACHE: undefined }

const program = async () => {
  const root = tempDir()
  const source = JSON.stringify(join(CHECKOUT, "src/kit/guard/loading.ts"))
  writeText(root, "spy.cjs", SPY)
  writeText(root, "main.js", `import { enablePrivateCompileCache as on } from ${source}\non()`)
  await build({ cwd: root, input: "main.js", platform: "node", output: { file: "main.mjs" } })
  const start = async (TMPDIR: string) => {
    const env = { ...UNSET, TMPDIR }
    const args = ["--require", "./spy.cjs", "main.mjs"]
    return (await succeed(exec(process.execPath, args, { cwd: root, env }))).stdout
  }
  return { root, start }
}

const cacheIn = (tmp: string): string => join(tmp, `effect-mcp-cache-${process.getuid?.()}`)

describe.skipIf(process.platform === "win32")("the compile cache", () => {
  it("is private, and loses the entries of programs that are gone or old", async () => {
    const tmp = tempDir()
    const [kept, gone, old] = await Promise.all([program(), program(), program()])
    const keptFolder = await kept.start(tmp)
    await gone.start(tmp)
    const oldFolder = await old.start(tmp)
    expect(fs.statSync(cacheIn(tmp)).mode & 0o777).toBe(0o700)
    expect(fs.readdirSync(cacheIn(tmp))).toHaveLength(3)

    writeText(keptFolder, "code", "")
    writeText(oldFolder, "code", "")
    fs.rmSync(gone.root, { recursive: true })
    fs.utimesSync(join(oldFolder, "program"), 0, 0)
    await old.start(tmp)

    expect(fs.readdirSync(cacheIn(tmp))).toHaveLength(2)
    expect([keptFolder, oldFolder].map((it) => fs.existsSync(join(it, "code")))).toEqual([
      true,
      false
    ])
  })

  it("of the CLI is in the same folder", async () => {
    const root = tempDir()
    writeText(root, "spy.cjs", SPY)
    const args = ["--require", join(root, "spy.cjs"), inject("bin"), "--version"]
    const env = { ...UNSET, TMPDIR: root }
    expect((await succeed(exec(process.execPath, args, { env }))).stdout).toContain(cacheIn(root))
  })

  it.for<[string, (tmp: string) => void]>([
    [
      "others can write to it",
      (tmp) => (fs.mkdirSync(cacheIn(tmp)), fs.chmodSync(cacheIn(tmp), 0o777))
    ],
    ["it is a link", (tmp) => fs.symlinkSync(tempDir(), cacheIn(tmp))],
    ["others can replace it", (tmp) => fs.chmodSync(tmp, 0o777)],
    ["it cannot be made", (tmp) => fs.rmdirSync(tmp)]
  ])("is off when %s", async ([, prepare]) => {
    const tmp = tempDir()
    prepare(tmp)
    expect(await (await program()).start(tmp)).toBe("")
  })

  it.runIf(process.getuid?.() === 0)("is off when another user made its folder", async () => {
    const tmp = tempDir()
    fs.mkdirSync(cacheIn(tmp), 0o700)
    fs.chownSync(cacheIn(tmp), 12345, 12345)
    expect(await (await program()).start(tmp)).toBe("")
  })
})
