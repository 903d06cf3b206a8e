import { join } from "node:path"
import { expect, it } from "vitest"
import { CHECKOUT, readTree } from "../support/cli.ts"

// A project does not depend on this package, so a runner would fetch whatever has its name.
it.each(["templates", "docs", "src"])("%s never starts the CLI through a runner", (folder) => {
  const runner = /\b(?:npx|pnpx|bunx|dlx|npm exec)(?: +-\S*)* +create-effect-mcp/
  const files = Object.entries(readTree(join(CHECKOUT, folder)))

  expect(files).not.toEqual([])
  expect(files.filter(([, text]) => runner.test(text)).map(([path]) => path)).toEqual([])
})
