import { Command } from "effect/cli"
import { dryRun, json, toggle } from "../shared/flags.ts"
import { reportOnDemand } from "../shared/report.ts"

export const upgrade = Command.make(
  "upgrade",
  {
    check: toggle("check", "Change nothing, and exit 1 when an upgrade is due"),
    force: toggle("force", "Replace edited files too, keeping a copy of each as FILE.orig"),
    dryRun,
    json
  },
  reportOnDemand(() => import("./upgradeProject.ts"))
).pipe(
  Command.withShortDescription("Bring the kit, configuration and dependencies up to this version"),
  Command.withDescription(
    "Bring the kit, configuration and dependencies up to this version, then install and verify. Your edits are kept, and an upgrade that breaks the project is undone."
  ),
  Command.withExamples([
    { command: "create-effect-mcp upgrade --dry-run", description: "See what would change" },
    { command: "create-effect-mcp upgrade --check", description: "In CI: fail when one is due" }
  ])
)
