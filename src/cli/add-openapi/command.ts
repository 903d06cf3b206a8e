import { Command } from "effect/cli"
import { changeFlags, optionalWord, text, toggle } from "../shared/flags.ts"
import { openApiFlags } from "./flags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  source: optionalWord("file|url", "OpenAPI 3.0 or 3.1, or Swagger 2.0, as JSON or YAML"),
  name: text("name", "The name for the API's service, and the prefix of its environment variables"),
  ...openApiFlags,
  list: toggle("list", "Show the operations and write nothing"),
  ...changeFlags
}

export type AddOpenApiFlags = Command.Command.Config.Infer<typeof config>

export const addOpenapi = Command.make(
  "add-openapi",
  config,
  reportOnDemand(() => import("./addOpenApi.ts"))
).pipe(
  Command.withShortDescription("Add a tool for each operation of an HTTP API"),
  Command.withDescription(
    "Write a typed tool and a test for each operation of an OpenAPI description, and one client service.\nRun it again after the description changed: it updates the files that you have not edited."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp add-openapi petstore.yaml --list",
      description: "See the operations"
    },
    {
      command: "create-effect-mcp add-openapi petstore.yaml --name petstore --tag pet --read-only",
      description: "Take the operations with one tag that change nothing"
    }
  ])
)
