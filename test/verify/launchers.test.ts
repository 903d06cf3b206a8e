import { Effect } from "effect"
import { chmodSync } from "node:fs"
import { delimiter, join } from "node:path"
import { expect, it } from "vitest"
import * as McpProcess from "../../src/kit/testing/McpProcess.ts"
import { launchable } from "../../src/verify/launchers.ts"
import { tempDir, writeText } from "../support/cli.ts"

/** Installs the command `show-words` as npm does: a shell script, and a batch file for Windows. */
const install = (): string => {
  const folder = join(tempDir(), "Program Files (x86)")
  writeText(folder, "show.js", "console.error(JSON.stringify(process.argv.slice(2)))")
  writeText(folder, "show-words", '#!/bin/sh\nexec node "${0%/*}/show.js" "$@"\n')
  writeText(folder, "show-words.cmd", '@node "%~dp0show.js" %*\r\n')
  chmodSync(join(folder, "show-words"), 0o755)
  return folder
}

const stderrOf = (command: McpProcess.Command) =>
  launchable(command).pipe(
    Effect.flatMap(McpProcess.spawn),
    Effect.flatMap((child) => Effect.andThen(child.exitCode, child.stderrSoFar)),
    Effect.scoped,
    Effect.runPromise
  )

it("starts an installed command by its name or its path, with its words unchanged", async () => {
  const folder = install()
  const args = ["two words", "https://example.com/?a=1&b=2", "(a|b)"]
  const env = { PATH: folder + delimiter + process.env["PATH"] }
  for (const command of ["show-words", join(folder, "show-words")]) {
    expect(JSON.parse(await stderrOf({ command, args, env }))).toEqual(args)
  }
})

it("says that a command was not found", async () => {
  await expect(stderrOf({ command: "no-such-command" })).rejects.toThrow("it was not found")
})
