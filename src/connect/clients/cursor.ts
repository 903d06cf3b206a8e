import { type Client, envReferences, pathOn } from "../Client.ts"

export const cursor: Client = {
  label: "Cursor",
  format: "json",
  key: "mcpServers",
  userFile: (host) => pathOn(host, host.home, ".cursor", "mcp.json"),
  project: { file: ".cursor/mcp.json", root: "${workspaceFolder}/" },
  fields: { type: "stdio" },
  forward: envReferences((name) => `\${env:${name}}`),
  variable: /\$\{/,
  next: "Enable the server in Cursor's MCP settings."
}
