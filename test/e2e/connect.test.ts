import { Client } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import { cpSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { parse as parseToml } from "smol-toml"
import { beforeAll, expect, it } from "vitest"
import { cli, makeProject, runScript, succeed, tempDir } from "../support/cli.ts"
import { homeAt } from "../support/home.ts"

let root: string
beforeAll(async () => {
  root = await makeProject()
  await runScript(root, "build")
})

interface Entry {
  readonly command: string
  readonly args: ReadonlyArray<string>
  readonly env?: Record<string, string>
  readonly env_vars?: ReadonlyArray<string>
}

/** Each client's project file and key, and how its documentation hands on the variable KEY. */
const expected = {
  "claude-code": [".mcp.json", "mcpServers", { env: { KEY: "${KEY}" } }],
  "claude-desktop": [undefined, "mcpServers", { env: { KEY: "hunter2" } }],
  cursor: [".cursor/mcp.json", "mcpServers", { env: { KEY: "${env:KEY}" } }],
  vscode: [".vscode/mcp.json", "servers", { type: "stdio", env: { KEY: "${env:KEY}" } }],
  codex: [".codex/config.toml", "mcp_servers", { env_vars: ["KEY"] }],
  gemini: [".gemini/settings.json", "mcpServers", { env: { KEY: "${KEY}" } }]
} as const

const cases = Object.entries(expected).flatMap(([client, [projectFile, key, fields]]) =>
  (projectFile ? ["project", "user"] : ["user"]).map((scope) => ({
    client,
    scope,
    projectFile,
    key,
    fields
  }))
)

it.concurrent.for(cases)(
  "the official client starts the $scope entry of $client",
  async ({ client, fields, key, projectFile, scope }) => {
    const home = tempDir()
    const connect = async () => {
      const args = [
        "connect",
        client,
        "--env",
        "KEY",
        "--json",
        ...(scope === "user" ? ["--scope", "user"] : [])
      ]
      return JSON.parse(
        (await succeed(cli(args, { cwd: root, env: { ...homeAt(home), KEY: "hunter2" } }))).stdout
      )
    }
    const { file } = await connect()
    const text = readFileSync(file, "utf8")
    expect([(await connect()).action, readFileSync(file, "utf8")]).toEqual(["unchanged", text])
    const entry: Entry = (client === "codex" ? parseToml(text) : JSON.parse(text))[key]["my-server"]
    expect(entry).toMatchObject(fields)

    // A project entry must work in another checkout, and a user entry in any folder with no PATH.
    const folder = tempDir()
    if (scope === "project") {
      expect(file).toBe(join(root, projectFile ?? ""))
      expect(text).not.toContain(root)
      cpSync(join(root, "dist"), join(folder, "dist"), { recursive: true })
    } else {
      expect(file.startsWith(home)).toBe(true)
    }
    const args = entry.args.map((arg) =>
      arg.replace("${workspaceFolder}", folder).replace("${CLAUDE_PROJECT_DIR:-.}", ".")
    )
    const official = new Client({ name: "test", version: "1.0.0" })
    await official.connect(
      new StdioClientTransport({
        command: entry.command,
        args,
        cwd: folder,
        env: scope === "user" ? { PATH: "" } : {}
      })
    )
    try {
      expect(
        (await official.callTool({ name: "current_time", arguments: { timeZone: "UTC" } }))
          .structuredContent
      ).toMatchObject({ timeZone: "UTC" })
    } finally {
      await official.close()
    }
  }
)
