import { type Client, pathOn } from "../Client.ts"

export const codex: Client = {
  label: "Codex",
  format: "toml",
  key: "mcp_servers",
  userFile: (host) =>
    pathOn(host, host.env.CODEX_HOME || pathOn(host, host.home, ".codex"), "config.toml"),
  project: { file: ".codex/config.toml", root: "" },
  forward: (names) => ({ env_vars: names }),
  next: "Start Codex and check the server with /mcp. It reads a project's file only if you trust the project."
}
