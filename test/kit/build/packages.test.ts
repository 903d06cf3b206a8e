import { mkdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, inject, it } from "vitest"
import { outsidePackages } from "../../../src/kit/build/packages.ts"
import { publishedPackageJson } from "../../../src/pack/dependencies.ts"
import { readNodeModules } from "../../../src/pack/nodeModules.ts"
import { bundledSoFar } from "../../../src/upgrade/bundled.ts"
import { checkLibraries } from "../../../src/verify/checks/libraries.ts"
import { cli, exec, readText, succeed, tempDir, writeText } from "../../support/cli.ts"
import { editJson } from "../../support/json.ts"

const addPackage = (folder: string, json: object, code = "") => {
  writeText(folder, "package.json", JSON.stringify({ version: "1.0.0", type: "module", ...json }))
  writeText(folder, "index.js", code)
}

/** A project whose sibling has a dependency that only the sibling can see, as under pnpm. */
const workspace = async () => {
  const top = tempDir()
  const root = join(top, "server")
  await succeed(cli([root, "--yes", "--no-install", "--no-git", "--template", "empty"]))
  symlinkSync(inject("nodeModules"), join(top, "node_modules"), "junction")
  const installed = (name: string, json: object, code?: string, under = root) =>
    addPackage(join(under, "node_modules", name), { name, ...json }, code)
  const sibling = join(top, "shared")
  const where = "export default import.meta.url"
  installed("plain", { dependencies: { helper: "1" } }, where)
  installed("helper", { version: "1.1.0" })
  installed("small", {}, where)
  installed("on-effect", { peerDependencies: { effect: "*" } }, where)
  installed("native", { os: [process.platform], dependencies: { helper: "2" } }, where, sibling)
  installed("helper", { version: "2.0.0" }, "", sibling)
  addPackage(
    sibling,
    { name: "shared", dependencies: { native: "^1" } },
    'export { default } from "native"'
  )
  mkdirSync(join(root, "node_modules"), { recursive: true })
  symlinkSync(sibling, join(root, "node_modules/shared"), "junction")
  const dependencies = { plain: "catalog:", "on-effect": "1", shared: "workspace:*" }
  editJson(root, "package.json", ["dependencies"], dependencies)
  const names = ["plain", "shared", "small", "on-effect"]
  const imports = names.map((name, n) => `import m${n} from "${name}"`).join("\n")
  writeText(root, "src/main.ts", `${imports}\nconsole.log([m0, m1, m2, m3].join("\\n"))`)
  const rolldown = join(inject("nodeModules"), "rolldown/bin/cli.mjs")
  return { root, sibling, build: () => exec(process.execPath, [rolldown, "-c"], { cwd: root }) }
}

it("leaves dependencies outside the bundle, a sibling's too, and lists them for each artifact", async () => {
  const { build, root } = await workspace()
  await succeed(build())
  const { stdout } = await succeed(exec(process.execPath, [join(root, "dist/main.js")]))
  expect(stdout.split("\n").map((url) => url.split("/").at(-2))).toEqual([
    "plain",
    "native",
    "dist",
    "dist"
  ])
  expect(JSON.parse(readText(root, "dist/package.json"))).toMatchObject({
    dependencies: { plain: "1.0.0", native: "1.0.0" },
    overrides: { "helper@1.1.0": "1.1.0", "helper@2.0.0": "2.0.0" }
  })
  expect(publishedPackageJson({ root, packageJson: {} } as never)).toEqual({
    dependencies: { plain: "1.0.0", native: "^1" }
  })

  const { files, native } = readNodeModules(outsidePackages(root))
  expect(files.map(({ path }) => path).filter((path) => path.endsWith(".js"))).toEqual(
    ["plain", "native", "helper", "native/node_modules/helper"].map(
      (at) => `node_modules/${at}/index.js`
    )
  )
  expect(native).toEqual(["native"])
})

it("imports from outside what only a bundler can: computed CommonJS exports, and files without extensions", async () => {
  const { build, root } = await workspace()
  writeText(root, "node_modules/plain/part.js", 'export default "part"')
  writeText(root, "node_modules/plain/old/package.json", "{}")
  writeText(
    root,
    "node_modules/plain/old/index.js",
    'module.exports = { ["na" + "med"]: __filename }'
  )
  const main = `import part from "plain/part"
    import whole, { named } from "plain/old"
    console.log(part, whole.named === named, named, (await import("plain/old")).named)`
  writeText(root, "src/main.ts", main)
  await succeed(build())
  const { stdout } = await succeed(exec(process.execPath, [join(root, "dist/main.js")]))
  expect(stdout).toMatch(/^part true .+old.index\.js .+old.index\.js$/)
})

it("keeps in the bundle what a project bundled before its upgrade", async () => {
  const { root } = await workspace()
  writeText(root, "rolldown.config.mts", 'export default { external: ["plain"] }')
  const bundled = bundledSoFar({ root, manifest: { managed: {} } } as never)
  editJson(root, "effect-mcp.json", ["bundled"], bundled)
  expect(bundled).toEqual(["on-effect", "shared"])
  expect(outsidePackages(root).map(({ name }) => name)).toEqual(["plain"])
})

it("reports a bundled library that looks for its own files, also through a package that it needs", async () => {
  const { build, root } = await workspace()
  const libraries = {
    small: "// No __dirname here.\nexport default typeof __dirname",
    reads: 'export default () => new URL("./data.wasm", import.meta.url)',
    wraps: 'export { default } from "inner"',
    unused: "export default __dirname"
  }
  const inner = "export default () => __dirname"
  for (const [name, code] of Object.entries({ ...libraries, inner })) {
    const dependencies = name === "wraps" ? { inner: "1" } : {}
    addPackage(join(root, "node_modules", name), { name, dependencies }, code)
    if (name !== "inner") editJson(root, "package.json", ["devDependencies", name], "1")
  }
  const names = ["small", "reads", "wraps"]
  const imports = names.map((name) => `import ${name} from "${name}"`).join("\n")
  writeText(root, "src/main.ts", `${imports}\nconsole.log(${names})`)
  await succeed(build())
  const reported = (bundled: Array<string>) => {
    const manifest = { ...JSON.parse(readText(root, "effect-mcp.json")), bundled }
    return checkLibraries({ root, manifest } as never).map(({ seen }) => seen.split(" ")[0])
  }

  expect(reported([])).toEqual(["reads", "wraps"])
  expect(reported(["wraps"])).toEqual(["reads"])
})

it("reports a second copy of Effect, in place of the type errors that it causes", async () => {
  const { root, sibling } = await workspace()
  addPackage(
    join(sibling, "node_modules/effect"),
    { name: "effect", version: "3.9.0" },
    "export default 3"
  )
  writeText(sibling, "index.js", 'export { default } from "effect"')
  const { exitCode, stderr } = await cli(["verify"], { cwd: root })
  expect(exitCode).toBe(1)
  expect(stderr).toMatch(/second copy of Effect: \S+index\.js imports effect 3\.9\.0/)
  expect(stderr).not.toContain("error TS")
})
