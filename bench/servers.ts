// The same tools on each framework: two described inputs, and a structured result.
import { execa } from "execa"
import { copyFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { build } from "rolldown"
import { SDK, SDK_HTTP, type Workbench, XMCP } from "./Workbench.ts"

const numbers = (count: number): Array<number> => Array.from({ length: count }, (_, index) => index)

const ourTool = (n: number): string => `import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpToolkit } from "#kit"

const Lookup = Tool.make("lookup_${n}", {
  description: "Look up city ${n}",
  parameters: Schema.Struct({
    city: Schema.String.annotate({ description: "The city" }),
    limit: Schema.optionalKey(Schema.Int.annotate({ description: "Most results" }))
  }),
  success: Schema.Struct({ text: Schema.String })
})

export const lookup${n} = McpToolkit.handler(Lookup, ({ city }) => Effect.succeed({ text: city }))
`

const ZOD_INPUT = `{ city: z.string().describe("The city"), limit: z.number().int().describe("Most results").optional() }`
const ZOD_HANDLER = `async ({ city }) => {
  const structuredContent = { text: city }
  return { content: [{ type: "text", text: JSON.stringify(structuredContent) }], structuredContent }
}`

const sdkServer = (
  count: number
): string => `import { McpServer } from "@modelcontextprotocol/server"
import { serveStdio } from "@modelcontextprotocol/server/stdio"
import * as z from "zod"

serveStdio(() => {
  const server = new McpServer({ name: "peer", version: "1.0.0" })
  ${numbers(count)
    .map(
      (n) => `server.registerTool("lookup_${n}", {
    description: "Look up city ${n}",
    inputSchema: z.object(${ZOD_INPUT}),
    outputSchema: z.object({ text: z.string() })
  }, ${ZOD_HANDLER})`
    )
    .join("\n  ")}
  return server
})
`

export const starter = async (bench: Workbench): Promise<string> => {
  const root = await bench.project()
  await bench.build(root)
  return join(root, "dist/main.js")
}

/** Gives the stdio entry. Those that `flags` add are beside it. */
export const ours = async (
  bench: Workbench,
  tools: number,
  ...flags: ReadonlyArray<string>
): Promise<string> => {
  const root = await bench.project("--template", "empty", ...flags)
  const lines = numbers(tools).map((n) => {
    bench.write(root, `src/tools/lookup-${n}.ts`, ourTool(n))
    return `export { lookup${n} } from "./lookup-${n}.ts"\n`
  })
  bench.write(root, "src/tools/index.ts", lines.join(""))
  // It brings what the add that reached this size would have brought.
  if (tools >= 100) await bench.cli(["upgrade"], root)
  await bench.build(root)
  return join(root, "dist/main.js")
}

export const sdk = async (bench: Workbench, tools: number): Promise<string> =>
  bench.write(await bench.peers(...SDK), `stdio-${tools}.js`, sdkServer(tools))

/** The end of an SDK server that serves `listener` and says where, as `withServer` expects. */
export const LISTEN = `import { createServer } from "node:http"
const http = createServer(listener).listen(0, "127.0.0.1", () =>
  console.error(\`http://127.0.0.1:\${http.address().port}/mcp\`)
)
`

/**
 * It checks no token and logs nothing, and keeps one session for a client that opens one. `guard`
 * is code that defines `admit`, which each request must pass.
 */
export const sdkHttp = async (bench: Workbench, guard?: string): Promise<string> =>
  bench.write(
    await bench.peers(...SDK_HTTP),
    guard ? "guarded.js" : "http.js",
    `import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node"
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server"
import * as z from "zod"

const lookup = {
  description: "Look up city 0",
  inputSchema: z.object(${ZOD_INPUT}),
  outputSchema: z.object({ text: z.string() })
}
const make = () => {
  const server = new McpServer({ name: "peer", version: "1.0.0" })
  server.registerTool("lookup_0", lookup, ${ZOD_HANDLER})
  return server
}
const stateless = toNodeHandler(createMcpHandler(make))
const session = new NodeStreamableHTTPServerTransport({
  sessionIdGenerator: () => crypto.randomUUID(),
  enableJsonResponse: true
})
await make().connect(session)
const serve = (request, response) =>
  request.headers["mcp-method"] ? stateless(request, response) : session.handleRequest(request, response)
${guard ?? ""}
const listener = ${guard ? "(request, response) => admit(request).then(() => serve(request, response))" : "serve"}
${LISTEN}`
  )

/** A Worker on the SDK's handler, bundled. It checks no token and logs nothing. */
export const sdkWorker = async (bench: Workbench, tools: number): Promise<string> => {
  const input = bench.write(
    await bench.peers(...SDK),
    `worker-${tools}.js`,
    `import { createMcpHandler, McpServer } from "@modelcontextprotocol/server"
import * as z from "zod"

const inputSchema = z.object(${ZOD_INPUT})
const outputSchema = z.object({ text: z.string() })
const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "peer", version: "1.0.0" })
  for (let n = 0; n < ${tools}; n++) {
    const tool = { description: "Look up city " + n, inputSchema, outputSchema }
    server.registerTool("lookup_" + n, tool, ${ZOD_HANDLER})
  }
  return server
})
export default { fetch: (request) => handler.fetch(request) }
`
  )
  const file = join(bench.folder(), "fetch.js")
  await build({
    input,
    platform: "browser",
    resolve: { conditionNames: ["workerd", "import", "default"] },
    output: { file, minify: true, codeSplitting: false }
  })
  return file
}

export const sdkBundled = async (bench: Workbench, tools: number): Promise<string> => {
  const file = join(bench.folder(), "server.mjs")
  await build({
    input: await sdk(bench, tools),
    platform: "node",
    output: { file, minify: true, codeSplitting: false }
  })
  return file
}

export const xmcpProject = async (bench: Workbench, tools: number): Promise<string> => {
  const root = bench.folder()
  const installed = await bench.peers(...XMCP)
  symlinkSync(join(installed, "node_modules"), join(root, "node_modules"), "junction")
  copyFileSync(join(installed, "package.json"), join(root, "package.json"))
  bench.write(
    root,
    "xmcp.config.ts",
    "export default { stdio: true, paths: { prompts: false, resources: false } }\n"
  )
  bench.write(
    root,
    "tsconfig.json",
    '{"compilerOptions":{"target":"es2022","moduleResolution":"bundler","module":"esnext","skipLibCheck":true},"include":["src"]}'
  )
  for (const n of numbers(tools)) {
    bench.write(
      root,
      `src/tools/lookup-${n}.ts`,
      `import * as z from "zod"
export const schema = ${ZOD_INPUT}
export const outputSchema = { text: z.string() }
export const metadata = { name: "lookup_${n}", description: "Look up city ${n}" }
export default ${ZOD_HANDLER}
`
    )
  }
  return root
}

export const xmcp = async (bench: Workbench): Promise<string> => {
  const root = await xmcpProject(bench, 1)
  await execa("xmcp", ["build"], { cwd: root, preferLocal: true })
  return join(root, "dist/stdio.js")
}

/** No MCP at all: the floor that Node itself sets. */
export const bareNode = (bench: Workbench): string =>
  bench.write(
    bench.folder(),
    "bare.cjs",
    `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) =>
  console.log(JSON.stringify({ id: JSON.parse(line).id, result: {} })))
`
  )
