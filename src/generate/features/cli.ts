import { Predicate } from "effect"
import { commandName } from "../../kit/cli/names.ts"
import { addToPackageJson } from "../../project/files/json.ts"
import { renderFolder } from "../templates.ts"
import { NODE_PLATFORM } from "../versions.ts"
import { exampleServer } from "./exampleServer.ts"
import type { Feature } from "./Feature.ts"

export const cli: Feature = {
  name: "cli",
  description: "Run the tools from a command line, with flags and help",
  kit: ["surface", "remote", "cli", "cli/testing"],
  entries: { cli: "src/cli.ts" },
  packages: NODE_PLATFORM,
  plan: ({ name, packageJson }) => [
    ...renderFolder("cli", { command: commandName(name) }, "generated"),
    exampleServer,
    // A `bin` that is one path has no room for a second command.
    ...(Predicate.isString(packageJson["bin"])
      ? []
      : [addToPackageJson("bin", { [commandName(name)]: "dist/cli.js" })])
  ],
  next: () => ["node dist/cli.js --help"]
}
