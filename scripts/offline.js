import { execa } from "execa"
import { homedir } from "node:os"
import { delimiter, dirname, join, resolve } from "node:path"

const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
const PATH = [resolve("node_modules/.bin"), dirname(process.execPath), SYSTEM_PATH].join(delimiter)

/** Where a script keeps the programs that it installs, for its later runs. */
export const programsFolder = (name) =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), `create-effect-mcp-${name}`)

/** Runs a command in a network namespace that has only loopback, with an empty environment. */
export const offline = (command, { env, ...rest } = {}) =>
  execa(
    "unshare",
    [
      ...(process.getuid?.() === 0 ? [] : ["--map-root-user"]),
      "--net",
      "sh",
      "-c",
      'ip link set lo up && exec "$@"',
      "sh",
      ...command
    ],
    { ...rest, env: { PATH, ...env }, extendEnv: false, reject: false }
  )
