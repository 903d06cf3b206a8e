// Runs steps.js on Windows Node under Wine, with the packed tarball that the first argument names.
// Further arguments go to Node's test runner. CONTRIBUTING.md lists the programs that it needs.
import { execa } from "execa"
import * as fs from "node:fs"
import { join, resolve } from "node:path"
import { offline, programsFolder } from "../offline.js"

const [tarball, ...options] = process.argv.slice(2)
if (tarball === undefined) throw new Error("Name the tarball that `npm pack` made.")

const programs = programsFolder("wine")
const node = join(programs, "node")
const npmCache = join(programs, "npm-cache")
/** It stays until the next run, so that a failure can be looked into. */
const work = join(programs, "last-run")
const drive = join(work, "prefix/drive_c")

const run = execa({ stdout: "ignore", stderr: "inherit" })
const onWindows = (path) => `Z:${resolve(path).replaceAll("/", "\\")}`

const installNode = async () => {
  if (fs.existsSync(node)) return
  await run`micromamba create --yes --prefix ${node} --platform win-64 --no-deps --channel conda-forge nodejs=22`
}

/** Wine gets no network, so the packages of a project are put into npm's cache beforehand. */
const cachePackages = async () => {
  const npm = [join(node, "node_modules/npm/bin/npm-cli.js"), "--cache", npmCache]
  const flags = ["--os=win32", "--cpu=x64", "--ignore-scripts", "--no-audit", "--loglevel=error"]
  const project = join(work, "packages")
  await run`tar --extract --file ${tarball} --directory ${work}`
  await run`node ${work}/package/bin/create-effect-mcp.js ${project} --with http --yes --no-install --no-git --pm npm`
  await run({ cwd: project })`node ${npm} install ${flags}`
  fs.renameSync(join(project, "package-lock.json"), join(work, "package-lock.json"))
  fs.rmSync(project, { recursive: true })
}

/** TypeScript's compiler needs this function, which Wine 8 lacks. */
const PROCESS_PRNG = `#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T size) { return SystemFunction036(to, size); }`

/**
 * The batch file that npm writes for a command jumps to a missing label on purpose. Windows runs the
 * rest of that line, and Wine 8 exits with 0, so no command of any package would start.
 */
const JUMP = "endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "

/** Wine 8 reports a syntax error in the npm.cmd that comes with Node. */
const NPM_CMD = String.raw`@"%~dp0node.exe" "%~dp0node_modules\npm\bin\npm-cli.js" %*`

/** Wine 8 lacks the socket option for keep-alive, which makes every `fetch` fail to connect. */
const NO_KEEP_ALIVE = 'require("net").Socket.prototype.setKeepAlive = function () { return this }'

const prepareDrive = async () => {
  const dll = join(drive, "windows/system32/bcryptprimitives.dll")
  await run({ input: PROCESS_PRNG })`x86_64-w64-mingw32-gcc -shared -x c - -o ${dll} -ladvapi32`
  fs.writeFileSync(join(drive, "noKeepAlive.cjs"), NO_KEEP_ALIVE)
  const installed = join(drive, "Program Files/nodejs")
  fs.cpSync(node, installed, { recursive: true })
  fs.writeFileSync(join(installed, "npm.cmd"), NPM_CMD)
  const shim = join(installed, "node_modules/npm/node_modules/cmd-shim/lib/index.js")
  fs.writeFileSync(shim, fs.readFileSync(shim, "utf8").replace(JUMP, ""))
}

const env = {
  HOME: work,
  LANG: "C.UTF-8",
  // A hidden console has no title in Wine, and Node 22 aborts when it reads an empty one.
  NODE_OPTIONS: "--title=node --require=C:/noKeepAlive.cjs",
  // Wine names the home folder, and with it the temporary one, after this.
  USER: "First Last",
  WINEDEBUG: "-all",
  WINEPATH: String.raw`C:\Program Files\nodejs`,
  WINEPREFIX: join(work, "prefix"),
  npm_config_cache: onWindows(npmCache),
  npm_config_offline: "true",
  npm_config_registry: (await execa`npm config get registry`).stdout,
  npm_config_update_notifier: "false",
  TARBALL: onWindows(tarball),
  LOCK_FILE: onWindows(join(work, "package-lock.json"))
}

/**
 * Windows Node cannot write to a pipe of Linux, so its output goes through a file. Wine's server
 * sometimes crashes and leaves its programs hanging, so the end of either one ends the session.
 */
const SESSION = `exec >"$0" 2>&1
wineserver --persistent
wine "$@" &
(wineserver --wait; exit 1) &
wait -n; code=$?
wineserver --kill; wineserver --wait; exit $code`

const wine = async (...command) => {
  const log = join(work, "output.log")
  // Whatever is left in this namespace ends with the shell.
  const shell = ["unshare", "--pid", "--kill-child", "--mount-proc", "bash", "-c", SESSION]
  const { failed } = await offline([...shell, log, ...command], { env, stdin: "ignore" })
  return { failed, output: fs.readFileSync(log, "utf8") }
}

fs.rmSync(work, { recursive: true, force: true })
fs.mkdirSync(env.WINEPREFIX, { recursive: true })
await installNode()
await cachePackages()
const setUp = await wine("winecfg", "-v", "win10")
if (setUp.failed) throw new Error(`Wine did not start.\n${setUp.output}`)
await prepareDrive()
const steps = onWindows("scripts/wine/steps.js")
const { failed, output } = await wine("node", "--test-reporter=spec", ...options, steps)
console.log(output)
process.exitCode = failed ? 1 : 0
