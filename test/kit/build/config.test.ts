import { existsSync, utimesSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { tests } from "../../../src/kit/build/vitest.ts"
import {
  CHECKOUT,
  cli,
  exec,
  makeProject,
  readText,
  runScript,
  succeed,
  writeText
} from "../../support/cli.ts"

it("builds with a project's own options, which leave no upgrade due", async () => {
  const root = await makeProject("--template", "empty")
  const own = `(entry) => ({
    external: ["native-addon"],
    output: { sourcemapFileNames: "own.map" },
    plugins: [{ name: "own", banner: "/*! " + entry + " */" }]
  })`
  const config = readText(root, "rolldown.config.mts").replace("({})", `(${own})`)
  writeText(root, "rolldown.config.mts", config)
  writeText(root, "src/main.ts", 'import "native-addon"\nconsole.error("started")\n')

  await runScript(root, "build")
  expect(readText(root, "dist/main.js")).toMatch(/\/\*! main \*\/[^]*import"native-addon"/)
  for (const file of ["own.map", "package.json"])
    expect(existsSync(join(root, "dist", file)), file).toBe(true)
  await succeed(cli(["upgrade", "--check"], { cwd: root }))
})

it("builds and tests with the first release's config files, which an owner may have edited", async () => {
  const root = await makeProject("--template", "empty")
  for (const file of ["rolldown.config.mts", "vitest.config.ts"])
    writeText(root, file, readText(CHECKOUT, `fixtures/projects/format-1-full/${file}`))
  expect(readText(root, "vitest.config.ts")).toContain("./kit/dotenv.ts")

  expect((await runScript(root, "test")).stdout).toMatch(/Test Files.*2 passed/)
})

it("loads Effect and the kit's core from one script, after the guards, and maps stack traces", async () => {
  const root = await makeProject("--template", "empty")
  const source = `${readText(root, "src/server.ts")}throw new Error("on purpose")`
  writeText(root, "src/server.ts", source)
  await runScript(root, "build")

  const script = readText(root, "dist/chunks/main-effect.cjs")
  // The last is missing if a new Effect writes its `optional` in another way.
  for (const part of ["effect/Fiber", "kit/Caller", "newOptional"]) expect(script).toContain(part)
  expect(readText(root, "dist/main.js")).not.toContain("main-effect")

  const trace = async () => (await exec(process.execPath, ["dist/main.js"], { cwd: root })).stderr
  expect(await trace()).toContain(`${join("src", "server.ts")}:${source.split("\n").length}:`)
  // As if a build had replaced it while the server ran.
  const later = new Date(Date.now() + 3_600_000)
  utimesSync(join(root, "dist/chunks/main-server.js.map"), later, later)
  expect(await trace()).toMatch(/on purpose\n.*main-server\.js:/)
})

it("merges a project's own test options with the kit's", () => {
  expect(tests({ test: { include: ["src/**/*.spec.ts"], testTimeout: 5 } }).test).toMatchObject({
    include: ["test/**/*.test.ts", "src/**/*.spec.ts"],
    testTimeout: 5,
    isolate: false
  })
})
