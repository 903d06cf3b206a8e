import { type Client, envReferences, pathOn } from "../Client.ts"

export const gemini: Client = {
  label: "Gemini CLI",
  format: "json",
  key: "mcpServers",
  userFile: (host) =>
    pathOn(host, host.env.GEMINI_CLI_HOME || host.home, ".gemini", "settings.json"),
  project: { file: ".gemini/settings.json", root: "" },
  forward: envReferences((name) => `\${${name}}`),
  variable: /\$[\w{]/,
  next: "Start Gemini CLI and check the server with /mcp."
}
