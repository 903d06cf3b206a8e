import { Command } from "effect/cli"
import { changeFlags } from "../shared/flags.ts"
import { itemName } from "../shared/itemFlags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  name: itemName,
  ...changeFlags
}

export type ServiceFlags = Command.Command.Config.Infer<typeof config>

export const addService = Command.make(
  "add-service",
  config,
  reportOnDemand(() => import("./addService.ts"))
).pipe(
  Command.withShortDescription("Add a service that handlers share, with its test"),
  Command.withDescription(
    "Add a service with its layer. The server provides it to every handler, and a test can replace it."
  ),
  Command.withExamples([
    {
      command: "create-effect-mcp add-service notes",
      description: "Then use it with: add-tool NAME --service notes"
    }
  ])
)
