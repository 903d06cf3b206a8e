import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import { execa } from "execa"
import { appendFileSync } from "node:fs"
import { join } from "node:path"
import { inject, onTestFinished, vi } from "vitest"
import { makeProject, writeText } from "../support/cli.ts"

export const ERAS = ["2026-07-28", "2025-11-25"] as const

export const until = <A>(check: () => A | Promise<A>) =>
  vi.waitFor(check, { timeout: 60_000, interval: 20 })

/** A tool whose handler has `body` as its line 12. */
const toolSource = (name: string, body: string, imports = "") => `${imports}
import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpAsk, McpNotify, McpToolkit } from "#kit"
import * as fs from "node:fs"

const It = Tool.make("${name}", { description: "A test", success: Schema.String, failure: McpAsk.Failure })

export const ${name} = McpToolkit.handler(
  It,
  Effect.fn(function* () {
    ${body}
  })
)
`

export const saveTool = (root: string, name: string, body: string, imports?: string) =>
  writeText(root, `src/tools/${name}.ts`, toolSource(name, body, imports))

export const addTool = (root: string, name: string, body: string, imports?: string) => {
  saveTool(root, name, body, imports)
  appendFileSync(join(root, "src/tools/index.ts"), `export { ${name} } from "./${name}.ts"\n`)
}

/** A project with one tool, `say`, which returns "one". */
export const sayProject = async (...flags: Array<string>) => {
  const root = await makeProject("--template", "empty", ...flags)
  addTool(root, "say", 'return "one"')
  return root
}

/** Starts `dev --http` on a free port. */
export const devHttp = async (root: string, ...flags: Array<string>) => {
  const child = execa(process.execPath, [inject("bin"), "dev", "--http", ...flags], {
    cwd: root,
    env: { PORT: "0", MCP_AUTH_TOKEN: TOKEN },
    reject: false
  })
  let stderr = ""
  child.stderr.on("data", (chunk) => (stderr += chunk))
  onTestFinished(async () => void (child.kill(), await child))
  const url = await until(() => /http:\S+\/mcp/.exec(stderr)![0])
  return { child, url, stderr: () => stderr }
}

export const TOKEN = "a-token-for-these-tests"

/** The official client on `dev`. `heard` has the notifications that its handlers received. */
export const connect = async (
  root: string,
  revision: string,
  over: "stdio" | "http" = "stdio",
  ...flags: Array<string>
) => {
  const isStateless = revision === "2026-07-28"
  const client = new Client(
    { name: "test", version: "1.0.0" },
    {
      capabilities: { elicitation: {} },
      versionNegotiation: { mode: isStateless ? { pin: revision } : "legacy" },
      ...(!isStateless && { supportedProtocolVersions: [revision] })
    }
  )
  const heard: Array<string> = []
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method)
  const errors: Array<Error> = []
  client.onerror = (error) => void errors.push(error)

  let stderr = () => ""
  let url = ""
  if (over === "http") {
    ;({ stderr, url } = await devHttp(root, ...flags))
    const requestInit = { headers: { authorization: `Bearer ${TOKEN}` } }
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }))
  } else {
    const args = [inject("bin"), "dev", root, ...flags]
    const transport = new StdioClientTransport({ command: process.execPath, args, stderr: "pipe" })
    let text = ""
    transport.stderr?.on("data", (chunk) => (text += chunk))
    stderr = () => text
    await client.connect(transport)
  }
  onTestFinished(() => client.close())
  if (isStateless) {
    await client.listen({
      toolsListChanged: true,
      promptsListChanged: true,
      resourceSubscriptions: ["test://note"]
    })
  }
  const call = async (name: string) => {
    const { content, isError } = await client.callTool({ name, arguments: {} })
    const text = content.map((block) => ("text" in block ? block.text : "")).join("\n")
    return isError ? `ERROR ${text}` : text
  }
  const tools = async () => (await client.listTools()).tools.map(({ name }) => name)
  return { call, client, errors, heard, stderr, tools, url }
}
