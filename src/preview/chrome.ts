/** Drives a headless Chrome over its DevTools pipe, which opens no port. */
import { Effect, type Scope } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import type { Readable, Writable } from "node:stream"
import type { Fields } from "../kit/testing/McpConnection.ts"
import { emptyFolder } from "../disk.ts"
import { UserError } from "../UserError.ts"

const NAMES = [
  "google-chrome",
  "google-chrome-stable",
  "chromium",
  "chromium-browser",
  "chrome",
  "microsoft-edge",
  "msedge"
]

/** Pixels in a picture for each pixel of the page. */
export const SCALE = 2

/** The installers of macOS and Windows put nothing on the PATH. */
const INSTALLED = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  ...["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"].flatMap((name) =>
    ["Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe"].flatMap(
      (path) => (process.env[name] ? join(process.env[name], path) : [])
    )
  )
]

export const findChrome: Effect.Effect<string, UserError> = Effect.suspend(() => {
  const { CHROME_PATH, PATH = "" } = process.env
  const suffix = process.platform === "win32" ? ".exe" : ""
  const onPath = NAMES.flatMap((name) =>
    PATH.split(delimiter)
      .filter(Boolean)
      .map((folder) => join(folder, name + suffix))
  )
  const found = (CHROME_PATH ? [CHROME_PATH] : [...onPath, ...INSTALLED]).find(existsSync)
  if (found !== undefined) return Effect.succeed(found)
  return new UserError({
    message: CHROME_PATH
      ? `CHROME_PATH is ${CHROME_PATH}, and there is no such file.`
      : "A screenshot needs Chrome, Chromium or Edge, and none is on the PATH.",
    fix: "Install one, or set CHROME_PATH to its program."
  })
})

/** Sends a command of the DevTools protocol, to the browser or to one of its pages. */
export type Send = (
  method: string,
  params: Fields,
  sessionId?: unknown
) => Effect.Effect<Fields, UserError>

export const launchChrome = Effect.fnUntraced(function* (
  program: string
): Effect.fn.Return<Send, UserError, Scope.Scope> {
  const args = [
    "--headless",
    "--remote-debugging-pipe",
    `--user-data-dir=${yield* emptyFolder}`,
    // A sandboxed frame has a process of its own, which follows no emulated scale.
    `--force-device-scale-factor=${SCALE}`,
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--use-mock-keychain",
    "--password-store=basic",
    // Chrome refuses to start as root with its sandbox, and containers often run as root.
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])
  ]
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] })
  const [, , stderr, commands, replies] = child.stdio as [null, null, Readable, Writable, Readable]
  const closed = once(child, "close").then(
    () => {},
    (error) => void (output += error)
  )
  const waiting = new Map<unknown, (reply: Fields) => void>()
  let [output, rest, count] = ["", "", 0]
  stderr.on("data", (text) => (output = (output + text).slice(-2000)))
  for (const pipe of [commands, replies]) pipe.on("error", () => {})
  replies.setEncoding("utf8").on("data", (text: string) => {
    const messages = text.split("\0")
    messages[0] = rest + messages[0]
    rest = messages.pop() ?? ""
    for (const message of messages.map((each) => JSON.parse(each)))
      waiting.get(message.id)?.(message)
  })
  // Chrome ends when its pipe does.
  yield* Effect.addFinalizer(() =>
    Effect.promise(() => (commands.end(), closed)).pipe(
      Effect.interruptible,
      Effect.timeoutOrElse({
        duration: "5 seconds",
        orElse: () => Effect.sync(() => child.kill("SIGKILL"))
      })
    )
  )

  return Effect.fnUntraced(function* (method, params, sessionId) {
    const answer = new Promise<Fields>((resolve) => waiting.set(++count, resolve))
    commands.write(`${JSON.stringify({ id: count, method, params, sessionId })}\0`)
    const reply = yield* Effect.promise(() => Promise.race([answer, closed]))
    if (reply?.["result"]) return Object(reply["result"])
    return yield* new UserError({
      message: `${program} ${reply ? `refused ${method}` : "stopped before it took the picture"}.`,
      output: reply ? JSON.stringify(reply["error"]) : output,
      fix: "To use another browser, set CHROME_PATH to its program."
    })
  })
})
