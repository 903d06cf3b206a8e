/**
 * A `dev` that a client has started has no terminal. It shows its calls and logs in the `dev` that
 * the user runs in one, through a file that exists only while that one runs.
 */
import {
  appendFileSync,
  closeSync,
  constants,
  openSync,
  readFileSync,
  writeFileSync
} from "node:fs"
import { join } from "node:path"
import type { DevEvent, Tell } from "./DevEvent.ts"
import { parse } from "./relay/messages.ts"
import { devFolder, remove } from "./workFolder.ts"

const POLL_MILLIS = 100

const fileOf = (root: string): string => join(devFolder(root), "terminal.jsonl")

/** The terminal's `dev` builds and starts the same code, but no call reaches its server. */
const isNews = (event: DevEvent): boolean =>
  event.type === "fault" ? event.wasServing : event.type === "call" || event.type === "log"

export const mirrorTo =
  (root: string): Tell =>
  (event) => {
    if (!isNews(event)) return
    try {
      const file = openSync(fileOf(root), constants.O_WRONLY | constants.O_APPEND)
      appendFileSync(file, `${JSON.stringify(event)}\n`)
      closeSync(file)
    } catch {
      // No terminal is watching.
    }
  }

/** Tells what other processes mirror, until the returned function is called. */
export const showMirrored = (root: string, tell: Tell): (() => void) => {
  writeFileSync(fileOf(root), "", { mode: 0o600 })
  const file = openSync(fileOf(root), "r")
  let rest = Buffer.alloc(0)
  const timer = setInterval(() => {
    // Each read of an open file goes on where the last one ended.
    const bytes = Buffer.concat([rest, readFileSync(file)])
    const end = bytes.lastIndexOf("\n") + 1
    rest = bytes.subarray(end)
    for (const event of bytes.toString("utf8", 0, end).split("\n").map(parse))
      if (event) tell(event as DevEvent)
  }, POLL_MILLIS)
  return () => {
    clearInterval(timer)
    closeSync(file)
    remove(fileOf(root))
  }
}
