import { Effect } from "effect"
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { format, type FormatConfig } from "oxfmt"
import { expect, it, onTestFinished } from "vitest"
import { formatPlan } from "../../src/change/format.ts"
import * as Plan from "../../src/plan/Plan.ts"

const SOURCES = [
  ["ts", `import {b} from 'b'\nimport {a} from 'a'`],
  ["ts", "/** First. */\nexport const same = <T>(x:T) => x // last"],
  ["ts", "(await run()).stop()\n\n\n"],
  ["ts", "export default   1"],
  ["ts", "export const text = `\n  kept  \n`"],
  ["ts", "export const broken = ("],
  ["tsx", "export const Page = () => <p>hello</p>"]
]

it.each([{}, { semi: false, endOfLine: "crlf", sortImports: true }, { insertFinalNewline: false }])(
  "formats each of many files as the formatter would alone, with %j",
  async (config) => {
    const root = mkdtempSync(join(tmpdir(), "format-"))
    onTestFinished(() => rmSync(root, { recursive: true }))
    symlinkSync(resolve("node_modules"), join(root, "node_modules"), "junction")
    writeFileSync(join(root, ".oxfmtrc.json"), JSON.stringify(config))
    // Each source comes before and after each other one.
    const plan = SOURCES.flatMap((one) => SOURCES.flatMap((other) => [one, other])).map(
      ([extension, text], n) => Plan.write(`src/${n}.${extension}`, text!, { track: "generated" })
    )

    const alone = plan.map(async (file) => {
      const { code, errors } = await format(file.path, String(file.content), config as FormatConfig)
      return errors.length > 0 ? file : { ...file, content: code }
    })
    expect(await Effect.runPromise(formatPlan(root, plan))).toEqual(await Promise.all(alone))
  }
)
