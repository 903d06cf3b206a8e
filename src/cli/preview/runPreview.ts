import { Console, Effect } from "effect"
import { Prompt } from "effect/cli"
import { resolve } from "node:path"
import type { Tell } from "../../dev/DevEvent.ts"
import { findChrome, launchChrome } from "../../preview/chrome.ts"
import { startPreview } from "../../preview/preview.ts"
import { takeScreenshot } from "../../preview/screenshot.ts"
import type { Problem } from "../../preview/shared.ts"
import { openProject, type Project } from "../../project/Project.ts"
import { findItem, readItems } from "../../project/source/items.ts"
import { openBrowser } from "../../signIn/browser.ts"
import { UserError } from "../../UserError.ts"
import { printable } from "../../printable.ts"
import { eventText } from "../dev/lines.ts"
import type { Report } from "../shared/report.ts"
import { canAsk, showRepeatCommand } from "../terminal/questions.ts"
import { bold, note, red, yellow } from "../terminal/style.ts"
import type { PreviewFlags } from "./command.ts"

const problemText = ({ text, type }: Problem): string =>
  ({
    error: `${red("The view failed:")} ${printable(text)}`,
    refused: `${red("The tool failed:")} ${printable(text)}`,
    blocked: `${yellow("Blocked:")} ${printable(text)}. To allow an origin, list it in the app's csp.`
  })[type]

/** A project with one app needs no name. */
const chooseApp = Effect.fnUntraced(function* (flags: PreviewFlags, { root }: Project) {
  const [first, ...pairs] = flags.words
  const apps = yield* readItems(root, "app")
  if (first !== undefined && !first.includes("=")) {
    // A tool's name will do too, and only the server knows whether that has a view.
    const found = yield* Effect.catch(findItem(apps, "app", first), (error) =>
      Effect.flatMap(readItems(root, "tool"), (tools) =>
        Effect.mapError(findItem(tools, "tool", first), () => error)
      )
    )
    return { name: found.name, pairs }
  }
  const names = apps.map(({ name }) => name)
  if (names.length === 1) return { name: names[0]!, pairs: flags.words }
  if (names.length === 0)
    return yield* new UserError({
      message: "The project has no app.",
      fix: "Add one: create-effect-mcp add-app NAME"
    })
  if (!canAsk(flags))
    return yield* new UserError({
      message: "No app was named.",
      fix: `Choose from: ${names.join(", ")}`
    })
  const name = yield* Prompt.AutoComplete({
    message: "Preview",
    choices: names.map((value) => ({ title: value, value }))
  })
  yield* showRepeatCommand(["preview", name, ...process.argv.slice(3)])
  return { name, pairs: flags.words }
})

const start = Effect.fnUntraced(function* (
  flags: PreviewFlags,
  tell: Tell,
  onProblem: (problem: Problem) => void
) {
  const project = yield* openProject()
  const chosen = yield* chooseApp(flags, project)
  return startPreview(project, {
    ...chosen,
    args: flags.args,
    port: flags.port ?? 0,
    tell,
    onProblem
  })
})

const saveScreenshot = Effect.fnUntraced(function* (flags: PreviewFlags, typed: string) {
  // Before the preview starts, which changes the current folder.
  const file = resolve(typed)
  if (!/\.png$/i.test(file)) {
    return yield* new UserError({
      message: `A screenshot is a PNG file, so it cannot be saved as ${typed}.`,
      fix: "End its name in .png."
    })
  }
  const showLog: Tell = (event) => event.type === "log" && note(eventText(event))
  const starting = yield* start(flags, showLog, () => {})
  const send = yield* launchChrome(yield* findChrome)
  const { app, tool, url } = yield* starting
  const width = flags.width ?? 720
  const { height, problems } = yield* takeScreenshot(send, url, { file, width, theme: flags.theme })
  return {
    lines: [`Saved the view of ${app} as ${typed}.`, ...problems.map(problemText)],
    data: { app, tool, file, width, height, problems },
    ok: problems.every(({ type }) => type === "blocked")
  } satisfies Report
})

const serve = Effect.fnUntraced(function* (flags: PreviewFlags) {
  process.once("SIGHUP", () => process.emit("SIGTERM", "SIGTERM"))
  const { json, theme } = flags
  const tell: Tell = (event) => note(json ? JSON.stringify(event) : eventText(event))
  const onProblem = (problem: Problem) =>
    note(json ? JSON.stringify(problem) : problemText(problem))
  const preview = yield* Effect.flatten(start(flags, tell, onProblem))
  const url = theme ? `${preview.url}?theme=${theme}` : preview.url
  yield* Console.log(
    json
      ? JSON.stringify({ ok: true, ...preview, url })
      : `Showing ${bold(preview.app)}, and reloading on each save. Press Ctrl-C to stop.\n\n  ${url}\n`
  )
  if (canAsk(flags) && !flags.noOpen) yield* openBrowser(url)
  return yield* Effect.never
})

export const run = (flags: PreviewFlags) =>
  Effect.scoped(
    flags.screenshot === undefined ? serve(flags) : saveScreenshot(flags, flags.screenshot)
  )
