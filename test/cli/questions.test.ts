import { readdirSync } from "node:fs"
import { expect, inject, it, onTestFinished } from "vitest"
import { commandLine } from "../../src/project/shell.ts"
import { exec, tempDir } from "../support/cli.ts"
import { readJson } from "../support/json.ts"

// The `script` of util-linux lends a terminal; that of other systems takes other arguments.
const hasScript = (await exec("script", ["--version"])).stdout?.includes("util-linux")

it.skipIf(!hasScript)(
  "a typed answer replaces the suggestion, and the description is asked for",
  async () => {
    const cwd = tempDir()
    const command = commandLine([process.execPath, inject("bin"), "--no-install", "--no-git"])
    const running = exec("script", ["-qec", command, "/dev/null"], { cwd, env: { CI: undefined } })
    onTestFinished(() => void running.kill())
    let screen = ""
    running.stdout.on("data", (chunk) => (screen += chunk))
    const answers = { Folder: "notes", Template: "", Description: "My notes", Features: "" }
    for (const [question, answer] of Object.entries(answers)) {
      await expect.poll(() => screen, { timeout: 30_000 }).toContain(question)
      running.stdin.write(`${answer}\r`)
    }

    expect((await running).stdout).toContain("'--description=My notes'")
    expect(readdirSync(cwd)).toEqual(["notes"])
    expect(readJson(cwd, "notes/package.json").description).toBe("My notes")
  }
)
