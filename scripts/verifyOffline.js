// Installs the programs of one suite, test/clients or test/hosts, and runs it. They contact their
// vendors by default, so they run in a network namespace that has only loopback, with an empty
// environment.
import { execa } from "execa"
import { createHash } from "node:crypto"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { offline, programsFolder } from "./offline.js"

const [suite, ...options] = process.argv.slice(2)

/** The folder with the pinned programs, about 1 GB, which later runs use again. */
const install = async () => {
  const manifest = fs.readFileSync(`test/${suite}/programs/package.json`)
  const version = createHash("sha256").update(manifest).digest("hex").slice(0, 12)
  const folder = join(programsFolder(suite), version)
  const finished = join(folder, "installed")
  if (fs.existsSync(finished)) return folder
  console.log(`Installing the ${suite} in ${folder}`)
  fs.mkdirSync(folder, { recursive: true })
  fs.writeFileSync(join(folder, "package.json"), manifest)
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
  await execa("npm", ["install", ...flags], { stdio: "inherit" })
  fs.writeFileSync(finished, "")
  return folder
}

const trial = await offline(["true"])
if (trial.failed) {
  console.log(`The ${suite} were not run, since no network namespace can be made here.`)
  console.log(trial.stderr || trial.originalMessage)
} else if (process.arch !== "x64") {
  console.log(`The ${suite} were not run, since the pinned builds are for Linux on x64.`)
} else {
  const PROGRAMS = await install()
  const HOME = fs.mkdtempSync(join(tmpdir(), "create-effect-mcp-home-"))
  const vitest = [
    "vitest",
    "run",
    "--config",
    "vitest.offline.config.ts",
    `--dir=test/${suite}`,
    ...options
  ]
  const env = { PROGRAMS, HOME, NO_COLOR: process.env.NO_COLOR }
  const { failed } = await offline(vitest, { env, stdio: "inherit" })
  fs.rmSync(HOME, { recursive: true, force: true })
  process.exitCode = failed ? 1 : 0
}
