import { Argument, Command, Flag } from "effect/cli"
import { json, optional, text, toggle } from "../shared/flags.ts"
import { reportOnDemand } from "../shared/report.ts"
import { serverFlags, timeoutFlag } from "../shared/serverFlags.ts"

export const call = Command.make(
  "call",
  {
    words: Argument.String("tool key=value").pipe(
      Argument.withDescription(
        "The tool, then its arguments as key=value. Use a.b=1 for a nested key, and repeat a key to make an array"
      ),
      Argument.variadic()
    ),
    args: text("args", "The arguments as a JSON object, sent as they are"),
    resource: text("resource", "Read the resource at this URI"),
    prompt: text("prompt", "Get this prompt"),
    event: text("event", "Print this event each time it happens"),
    count: Flag.Int("count").pipe(Flag.withDescription("Stop after this many events"), optional),
    poll: toggle("poll", "Poll for the event, even if the server offers a stream"),
    ...serverFlags,
    timeout: timeoutFlag("60"),
    json
  },
  reportOnDemand(() => import("./callServer.ts"))
).pipe(
  Command.withShortDescription("Call a tool, read a resource or get a prompt"),
  Command.withDescription(
    "Call the project, after rebuilding it if it has changed.\nTo call another server, give its command after --, or its address with --url."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp call current_time timeZone=Asia/Tokyo",
      description: "Call a tool of the project"
    },
    {
      command: "create-effect-mcp call echo text=hello -- node server.js",
      description: "Call a tool of any stdio server"
    }
  ])
)
