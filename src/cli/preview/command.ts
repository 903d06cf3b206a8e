import { Argument, Command, Flag } from "effect/cli"
import { choice, json, port, text, toggle, whole } from "../shared/flags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  words: Argument.String("app key=value").pipe(
    Argument.withDescription("The app, then its tool's arguments, as for call"),
    Argument.variadic()
  ),
  args: text("args", "The arguments as a JSON object, sent as they are"),
  screenshot: text("screenshot", "Save a picture of the view as a PNG file, and exit").pipe(
    Flag.withMetavar("FILE")
  ),
  theme: choice("theme", ["light", "dark"], "The theme to start with"),
  width: whole("width", "The width of the view in a screenshot (default: 720)", 200, 2000),
  port: port("port", "The port to listen on (default: a free one)"),
  noOpen: toggle("no-open", "Print the address, and open no browser"),
  json
}

export type PreviewFlags = Command.Command.Config.Infer<typeof config>

export const preview = Command.make(
  "preview",
  config,
  reportOnDemand(() => import("./runPreview.ts"))
).pipe(
  Command.withShortDescription("Open an app's view in a browser, and reload it on each save"),
  Command.withDescription(
    "Call an app's tool, and show its view in a local host page with the real server behind it."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp preview world_clock places=Oslo places=Lima",
      description: "Open the view with these arguments"
    },
    {
      command: "create-effect-mcp preview world_clock --screenshot clock.png --theme dark",
      description: "Save a picture, with a Chrome that is installed"
    }
  ])
)
