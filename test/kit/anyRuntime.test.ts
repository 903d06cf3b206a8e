import { readFileSync } from "node:fs"
import { join, relative } from "node:path"
import { build } from "rolldown"
import { expect, it } from "vitest"
import { CHECKOUT } from "../support/cli.ts"

const KIT = join(CHECKOUT, "src/kit")
const ROOTS = [
  "index.ts",
  "http/index.ts",
  "http/App.ts",
  "fetch/index.ts",
  "apps/index.ts",
  "skills/index.ts",
  "rest/index.ts",
  "rpc/index.ts"
]
/** The stdio entry, which `#kit` exports. It uses `process` only when it is called. */
const STDIO = ["McpStdio.ts"]

it("the core and the HTTP gate use nothing that only Node has", async () => {
  const packages = new Set<string>()
  const files: Array<string> = []
  await build({
    input: [...ROOTS, "http/telemetry.ts", "paging/index.ts", "search/index.ts"].map((file) =>
      join(KIT, file)
    ),
    external: (id) => !/^(\.|\/|[A-Z]:)/i.test(id) && Boolean(packages.add(id.split("/")[0]!)),
    plugins: [{ name: "files", moduleParsed: ({ id }) => void files.push(id) }],
    write: false
  })
  const usingNode = files
    .filter((file) => file.startsWith(KIT))
    .filter((file) =>
      /\b(process\.\w|Buffer\b|setImmediate\b)|= process$/m.test(readFileSync(file, "utf8"))
    )
    .map((file) => relative(KIT, file).replaceAll("\\", "/"))

  expect([...packages].sort()).toEqual(["effect", "minisearch", "stemmer"])
  expect(usingNode.sort()).toEqual(STDIO)
})
