/** What the docs point at exists. Their examples are run by the tests in test/e2e. */
import { existsSync, readdirSync } from "node:fs"
import { join, posix } from "node:path"
import { expect, it } from "vitest"
import { CHECKOUT, readText } from "./support/cli.ts"

const GUIDES = readdirSync(join(CHECKOUT, "docs"))
  .filter((file) => file.endsWith(".md"))
  .map((file) => `docs/${file}`)
const PAGES = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...GUIDES]

const proseOf = (page: string) => readText(CHECKOUT, page).replace(/^```[^]*?^```/gm, "")
const found = (page: string, pattern: RegExp) =>
  [...proseOf(page).matchAll(pattern)].map(([, text]) => text!)
const exists = (path: string) => existsSync(join(CHECKOUT, path))

/** As GitHub makes them from the headings. */
const anchorsOf = (page: string) =>
  found(page, /^#+ (.+)$/gm).map((heading) =>
    heading
      .trim()
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-")
  )

it("has no link to a page or a heading that is gone", () => {
  const broken = PAGES.flatMap((page) =>
    found(page, /\[[^[\]]+\]\((?!\w+:)([^)\s]+)\)/g)
      .filter((link) => {
        const [path, anchor] = link.split("#")
        const target = path ? posix.join(posix.dirname(page), path) : page
        return !exists(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor))
      })
      .map((link) => `${page} -> ${link}`)
  )
  expect(broken).toEqual([])
})

it("names only files that the repository or the kit has", () => {
  const ours = ["CONTRIBUTING.md", "docs/architecture.md"].flatMap((page) =>
    found(page, /`((?:src|test|templates|fixtures|bench|scripts)\/[\w./-]+)`/g)
  )
  const kit = GUIDES.flatMap((page) => found(page, /`(kit\/[\w./-]+\.ts)`/g))
  const missing = [...ours, ...kit.map((path) => `src/${path}`)].filter((path) => !exists(path))
  expect(missing).toEqual([])
})
