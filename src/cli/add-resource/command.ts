import { Command } from "effect/cli"
import { changeFlags, text, texts } from "../shared/flags.ts"
import { itemName, serviceFlag } from "../shared/itemFlags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  name: itemName,
  uri: text(
    "uri",
    "Its URI. One that holds {name} or {+path} makes a template (default: resource://<name>)"
  ),
  description: text("description", "What the resource holds"),
  mimeType: text(
    "mime-type",
    "The content's MIME type (default: from the file's name, or text/plain)"
  ),
  file: text("file", "A text or binary file to serve, which each build puts into the bundle"),
  service: serviceFlag,
  scope: texts("scope", "An OAuth scope that a caller over HTTP needs; repeatable"),
  ...changeFlags
}

export type ResourceFlags = Command.Command.Config.Infer<typeof config>

export const addResource = Command.make(
  "add-resource",
  config,
  reportOnDemand(() => import("./addResource.ts"))
).pipe(
  Command.withShortDescription("Add a resource or a resource template, with its test"),
  Command.withDescription("Add a resource and its test, then prove that the server serves it."),
  Command.withExamples([
    {
      command: "create-effect-mcp add-resource guide --file README.md",
      description: "Serve a file"
    },
    {
      command: `create-effect-mcp add-resource note --uri "notes://{+path}"`,
      description: "A template whose variable spans slashes"
    }
  ])
)
