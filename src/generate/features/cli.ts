import { commandName } from "../../kit/cli/names.ts"
import { addToPackageJson } from "../../project/json.ts"
import { renderFolder } from "../templates.ts"
import type { Feature } from "./Feature.ts"

export const cli: Feature = {
  name: "cli",
  description: "Run the tools from a command line, with flags and help from their schemas",
  kit: ["surface", "cli", "cli/testing"],
  entries: { cli: "src/cli.ts" },
  plan: ({ name }) => [
    ...renderFolder("cli", { command: commandName(name) }, "generated"),
    addToPackageJson("bin", { [commandName(name)]: "dist/cli.js" })
  ],
  next: () => ["node dist/cli.js --help"]
}
