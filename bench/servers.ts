// The same tools on each framework: two described inputs, and a structured result.
import { execa } from "execa"
import { join } from "node:path"
import { build } from "rolldown"
import { SDK, type Workbench } from "./Workbench.ts"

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

export const ours = async (bench: Workbench, tools: number): Promise<string> => {
  const root = await bench.project("--template", "empty")
  const lines = numbers(tools).map((n) => {
    bench.write(root, `src/tools/lookup-${n}.ts`, ourTool(n))
    return `export { lookup${n} } from "./lookup-${n}.ts"\n`
  })
  bench.write(root, "src/tools/index.ts", lines.join(""))
  await bench.build(root)
  return join(root, "dist/main.js")
}

export const sdk = async (bench: Workbench, tools: number): Promise<string> =>
  bench.write(await bench.peers(...SDK), `stdio-${tools}.js`, sdkServer(tools))

export const sdkBundled = async (bench: Workbench, tools: number): Promise<string> => {
  const file = join(bench.folder(), "server.mjs")
  await build({
    input: await sdk(bench, tools),
    platform: "node",
    output: { file, minify: true, codeSplitting: false }
  })
  return file
}

export const xmcp = async (bench: Workbench): Promise<string> => {
  const root = await bench.peers("xmcp@1.1.3", "@xmcp-dev/compiler@1.1.3", "zod@4", "typescript@5")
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
  bench.write(
    root,
    "src/tools/lookup.ts",
    `import * as z from "zod"
export const schema = ${ZOD_INPUT}
export const outputSchema = { text: z.string() }
export const metadata = { name: "lookup_0", description: "Look up city 0" }
export default ${ZOD_HANDLER}
`
  )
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
