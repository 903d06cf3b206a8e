// Builds the CLI after `npm ci`, before `npm pack`, and for an install from a git URL.
import { execSync } from "node:child_process"
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs"
import { join } from "node:path"

const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] })

// For `npm install --global GIT_URL`, npm passes --global on to the install in its temporary clone.
// That one then skips our build tools, and links the clone where the package is about to be put.
if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_global === "true") {
  const target = join(execSync("npm root --global").toString().trim(), "create-effect-mcp")
  if (
    existsSync(target) &&
    lstatSync(target).isSymbolicLink() &&
    realpathSync(target) === realpathSync(".")
  ) {
    unlinkSync(target)
    mkdirSync(target)
  }
}
if (!existsSync("node_modules/rolldown")) {
  run("npm ci --global=false --location=project --prefix=. --include=dev --ignore-scripts")
}
run("rolldown -c")
