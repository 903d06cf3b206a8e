import { type Client, envReferences, pathOn } from "../Client.ts"

export const claudeCode: Client = {
  label: "Claude Code",
  format: "json",
  key: "mcpServers",
  userFile: (host) => pathOn(host, host.env.CLAUDE_CONFIG_DIR || host.home, ".claude.json"),
  // The variable is not always set when the file is read, so it needs the default.
  project: { file: ".mcp.json", root: "${CLAUDE_PROJECT_DIR:-.}/" },
  fields: { type: "stdio" },
  forward: envReferences((name) => `\${${name}}`),
  variable: /\$\{/,
  next: "Start Claude Code, approve the server if it asks, and check it with /mcp."
}
