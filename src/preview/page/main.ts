/** The host page of `preview`. It runs in the browser, and is a bundle of its own. */
import "../../kit/apps/view/view.css"
import "./page.css"
import html from "text:./page.html"
import type { DevEvent } from "../../dev/DevEvent.ts"
import { record } from "../../kit/internal/json.ts"
import type { Opened, Problem, Reply, Shown, Theme } from "../shared.ts"
import { showFields } from "./form.ts"
import { type Frame, makeFrame } from "./frame.ts"
import { log } from "./log.ts"
import { byId, post } from "./page.ts"

type Input = Readonly<Record<string, unknown>>

document.body.innerHTML = html
const query = new URLSearchParams(location.search)
if (query.has("bare")) document.body.dataset["bare"] = ""

const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches
let theme: Theme =
  (query.get("theme") ?? (prefersDark ? "dark" : "light")) === "dark" ? "dark" : "light"
let frame: Frame | undefined
let formSchema = ""
let readForm = (): Input | undefined => undefined
let loads = 0

const press = (group: string, value: string): void => {
  for (const button of byId(group).querySelectorAll("button"))
    button.ariaPressed = String(button.value === value)
}

const onChoice = (group: string, choose: (value: string) => void): void => {
  for (const button of byId(group).querySelectorAll("button"))
    button.onclick = () => (press(group, button.value), choose(button.value))
}

const applyTheme = (): void => {
  document.documentElement.style.colorScheme = theme
  frame?.changeContext({ theme })
}

const dimensions = () => ({ containerDimensions: { width: byId("stage").clientWidth } })

const showFault = (text: string): void => void (byId("fault").textContent = text)

const onProblem = (problem: Problem): void => {
  log("problem", problem.type === "blocked" ? `Blocked ${problem.text}` : problem.text)
  if (problem.type === "error") showFault(`The view failed: ${problem.text}`)
  void post("problem", problem)
}

/** Shows the view anew, as a client does for each call. `input` comes from the form. */
const load = async (input?: Input): Promise<Shown> => {
  const turn = ++loads
  const app = await post<Opened>("open")
  if (turn !== loads) return { height: 1, problems: [] }
  showFault("fault" in app ? app.fault : "")
  if ("fault" in app) return { height: 1, problems: [{ type: "error", text: app.fault }] }

  document.title = `${app.name} · preview`
  byId("name").textContent = app.name
  byId("tool").textContent = app.tool.name
  byId("about").textContent = String(app.tool["description"] ?? "").split("\n")[0] ?? ""
  // What the user is typing stays, unless the parameters have changed.
  const schema = record(app.tool["inputSchema"])
  if (formSchema !== JSON.stringify(schema))
    readForm = showFields(byId("fields"), schema, app.input)
  formSchema = JSON.stringify(schema)

  const context = {
    ...dimensions(),
    theme,
    locale: navigator.language,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    platform: "web" as const,
    displayMode: "inline" as const,
    availableDisplayModes: ["inline" as const]
  }
  const height = frame?.node.style.height ?? ""
  frame?.close()
  frame = makeFrame(app, context, onProblem)
  frame.node.style.height = height
  byId("stage").append(frame.node)
  return frame.run(input ?? app.input, post<Reply>("call", { input }))
}

const follow = (event: DevEvent): void => {
  if (event.type === "fault") showFault(event.message)
  if (event.type === "log") log("server", event.text)
  if (event.type === "types")
    byId("types").textContent = event.errors && `Type errors\n${event.errors}`
  if (event.type !== "ready") return
  log("server", `Reloaded ${event.changed.join(", ")}`)
  void load()
}

press("themes", theme)
applyTheme()
onChoice("themes", (value) => ((theme = value as Theme), applyTheme()))
onChoice("widths", (value) => (byId("stage").style.maxWidth = value))
new ResizeObserver(() => frame?.changeContext(dimensions())).observe(byId("stage"))
byId("clear").onclick = () => byId("log").replaceChildren()
byId("form").onsubmit = (event) => {
  event.preventDefault()
  const input = readForm()
  if (input) void load(input)
}

const events = new EventSource("events")
events.onmessage = ({ data }) => follow(JSON.parse(data))
events.onerror = () =>
  showFault("The preview has stopped. Start it again: create-effect-mcp preview")

// The browser that takes a screenshot waits for this.
Object.assign(globalThis, { shown: load() })
