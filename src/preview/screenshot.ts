import { Effect } from "effect"
import { mkdirSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { record } from "../kit/internal/json.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { SCALE, type Send } from "./chrome.ts"
import type { Shown, Theme } from "./shared.ts"

export interface Picture {
  readonly file: string
  readonly width: number
  readonly theme: Theme | undefined
}

const MAX_HEIGHT = 4000

/** Saves the view alone, once it is at rest, at twice its size in pixels. */
export const takeScreenshot = Effect.fnUntraced(
  function* (send: Send, url: string, { file, theme = "light", width }: Picture) {
    const { targetId } = yield* send("Target.createTarget", { url: "about:blank" })
    const { sessionId } = yield* send("Target.attachToTarget", { targetId, flatten: true })
    const resize = (height: number) =>
      send(
        "Emulation.setDeviceMetricsOverride",
        { width, height, deviceScaleFactor: SCALE, mobile: false },
        sessionId
      )
    const evaluate = (expression: string) =>
      Effect.map(
        send(
          "Runtime.evaluate",
          { expression, awaitPromise: true, returnByValue: true },
          sessionId
        ),
        ({ result }) => record(result)["value"] as Shown | undefined
      )
    // Tall from the start, so that all of the view is drawn.
    yield* resize(MAX_HEIGHT)
    yield* send("Page.navigate", { url: `${url}?theme=${theme}&bare` }, sessionId)
    let shown: Shown | undefined
    while (shown === undefined)
      shown = yield* Effect.delay(evaluate("globalThis.shown"), "20 millis")
    const clip = { x: 0, y: 0, width, height: Math.min(shown.height, MAX_HEIGHT), scale: 1 }
    const { data } = yield* send("Page.captureScreenshot", { clip }, sessionId)
    yield* tryFiles(`write ${file}`, () => {
      mkdirSync(dirname(file), { recursive: true })
      writeFileSync(file, String(data), "base64")
    })
    return shown
  },
  Effect.timeoutOrElse({
    duration: "90 seconds",
    orElse: () =>
      new UserError({
        message: "The view was not at rest after 90 seconds.",
        fix: "Run the command without --screenshot, and read the page's message log."
      })
  })
)
