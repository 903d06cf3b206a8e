import { Command } from "effect/cli"
import { dryRun, json, text, toggle } from "../shared/flags.ts"
import { reportOnDemand } from "../shared/report.ts"

export const pack = Command.make(
  "pack",
  {
    npm: toggle("npm", "Build the npm tarball"),
    mcpb: toggle("mcpb", "Build the MCPB bundle, for one-click install in desktop clients"),
    registry: toggle(
      "registry",
      "Build server.json for the MCP Registry, and the tarball it points at"
    ),
    author: text("author", "The bundle's author (default: package.json's, else the package name)"),
    mcpName: text("mcp-name", "The name in the MCP Registry, such as io.github.USER/NAME"),
    dryRun,
    json
  },
  reportOnDemand(() => import("./packProject.ts"))
).pipe(
  Command.withShortDescription("Package the server for npm, desktop clients and the MCP Registry"),
  Command.withDescription(
    "Build the artifacts into release/ (all three, unless some are named), and prove that each works once installed. It publishes nothing, and prints the commands that would."
  ),
  Command.withExamples([
    { command: "create-effect-mcp pack", description: "All three" },
    {
      command: 'create-effect-mcp pack --mcpb --author "Acme"',
      description: "Only the bundle for desktop clients"
    }
  ])
)
