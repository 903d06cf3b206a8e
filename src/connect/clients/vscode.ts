import { appData, type Client, envReferences, pathOn } from "../Client.ts"

export const vscode: Client = {
  label: "VS Code",
  format: "json",
  key: "servers",
  userFile: (host) => pathOn(host, appData(host), "Code", "User", "mcp.json"),
  project: { file: ".vscode/mcp.json", root: "${workspaceFolder}/" },
  fields: { type: "stdio" },
  forward: envReferences((name) => `\${env:${name}}`),
  variable: /\$\{/,
  next: 'In VS Code, run "MCP: List Servers" and start the server.'
}
