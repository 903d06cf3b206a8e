import { Argument, Command } from "effect/cli"
import { OFFERED_FEATURES, OFFERED_NAMES } from "../../generate/feature.ts"
import { changeFlags } from "../shared/flags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  names: Argument.String("feature").pipe(
    Argument.withDescription(OFFERED_NAMES),
    Argument.variadic()
  ),
  ...changeFlags
}

export type FeatureFlags = Command.Command.Config.Infer<typeof config>

export const addFeature = Command.make(
  "add-feature",
  config,
  reportOnDemand(() => import("./addFeature.ts"))
).pipe(
  Command.withShortDescription("Add a feature, such as HTTP, a database or tool search"),
  Command.withDescription(
    [
      "Add one or more features. Any other feature that they need is added too.",
      "",
      ...OFFERED_FEATURES.map(({ description, name }) => `  ${name.padEnd(10)}${description}`)
    ].join("\n")
  ),
  Command.withExamples([
    { command: "create-effect-mcp add-feature http", description: "Serve over Streamable HTTP too" }
  ])
)
