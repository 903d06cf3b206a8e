// The generated tools on a table of a million rows, beside the same `get` on the official SDK with pg.
import { Record } from "effect"
import { execa } from "execa"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { startPostgres } from "../../test/support/replicas.ts"
import { IN_FLIGHT, interleave, type Row, rows, time } from "../measure.ts"
import { callsPerSecond, connect } from "../stdioClient.ts"
import { type Scenario, SDK, type Workbench } from "../Workbench.ts"

const ROWS = 1_000_000
const CALLS = 5000

const idOf = (n: number): string => String(n).padStart(36, "0")

/** One ticket in a thousand is closed. The same text works on both engines. */
const FILL = `INSERT INTO tickets (id, title, status, created_at, updated_at, owner)
  WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${ROWS})
  SELECT substr('${idOf(0)}' || n, length('' || n) + 1), 'Ticket ' || n,
    CASE n % 1000 WHEN 0 THEN 'closed' ELSE 'open' END, CURRENT_TIMESTAMP, CURRENT_TIMESTAMP, 'local'
  FROM numbers`

const sdkServer = (url: string): string => `import { McpServer } from "@modelcontextprotocol/server"
import { serveStdio } from "@modelcontextprotocol/server/stdio"
import pg from "pg"
import * as z from "zod"

const pool = new pg.Pool({ connectionString: ${JSON.stringify(url)}, allowExitOnIdle: true })
const text = \`SELECT id, title, status, due::text, created_at, updated_at
  FROM tickets WHERE owner = $1 AND id = $2\`

serveStdio(() => {
  const server = new McpServer({ name: "peer", version: "1.0.0" })
  server.registerTool("get_ticket", {
    description: "Get one ticket by its id.",
    inputSchema: z.object({ id: z.string() }),
    outputSchema: z.object({
      id: z.string(), title: z.string().min(1).max(200), status: z.enum(["open", "closed"]),
      due: z.iso.date().nullable(), createdAt: z.iso.datetime(), updatedAt: z.iso.datetime()
    })
  }, async ({ id }) => {
    const { rows: [{ created_at, updated_at, ...row }] } = await pool.query(text, ["local", id])
    const structuredContent = { ...row, createdAt: created_at.toJSON(), updatedAt: updated_at.toJSON() }
    return { content: [{ type: "text", text: JSON.stringify(structuredContent) }], structuredContent }
  })
  return server
})
`

/** Starts the server once, so that it creates the table, and gives a file that starts it again. */
const serverOn = async (bench: Workbench, root: string, url: string): Promise<string> => {
  const main = JSON.stringify(pathToFileURL(join(root, "dist/main.js")).href)
  const code = `process.env.DATABASE_URL = ${JSON.stringify(url)}\nawait import(${main})`
  const file = bench.write(bench.folder(), "server.mjs", code)
  await (await connect(file)).close()
  return file
}

const comparePages = async (engine: string, file: string): Promise<ReadonlyArray<Row>> => {
  const client = await connect(file)
  const list = (args: object) => async () => {
    const call = () => client.request("tools/call", { name: "list_tickets", arguments: args })
    const { items } = (await call())["structuredContent"] as { items: ReadonlyArray<unknown> }
    if (items.length !== 20) throw new Error(`A page has ${items.length} rows.`)
    return time(call)
  }
  const compare = async (label: string, filter: object, lastAbove: number) => {
    const cursor = Buffer.from(JSON.stringify({ id: idOf(lastAbove) })).toString("base64url")
    const pages = { ours: list({ ...filter, cursor }), "our first page": list(filter) }
    return rows(
      `Last page of a million rows${label}, ${engine}`,
      "ms",
      await interleave(101, pages)
    )
  }
  const compared = [
    ...(await compare("", {}, 21)),
    ...(await compare(", by a rare status", { status: "closed" }, 20_001))
  ]
  await client.close()
  return compared
}

const onSqlite = async (bench: Workbench, root: string): Promise<ReadonlyArray<Row>> => {
  const sqlite = process.getBuiltinModule("node:sqlite")
  if (sqlite === undefined) return []
  const path = join(bench.folder(), "database.sqlite")
  const file = await serverOn(bench, root, `sqlite:${path}`)
  const database = new sqlite.DatabaseSync(path)
  database.exec(FILL.replaceAll("CURRENT_TIMESTAMP", `'${new Date().toJSON()}'`))
  database.close()
  return comparePages("SQLite", file)
}

export const database: Scenario = async (bench) => {
  const { remove, url } = await startPostgres()
  try {
    const root = join(bench.folder(), "tickets")
    await bench.cli([root, "--yes", "--no-git", "--template", "empty", "--pm", "npm"], bench.root)
    bench.write(root, ".env", `DATABASE_URL=${url}\n`)
    const columns = ["title:string(1..200)", "status:enum(open,closed)=open", "due?:date"]
    const flags = columns.flatMap((spec) => ["--column", spec])
    await bench.cli(["add-table", "ticket", "--owned", ...flags], root)

    const files = {
      ours: await serverOn(bench, root, url),
      "SDK with pg": bench.write(await bench.peers(...SDK, "pg@8"), "tickets.js", sdkServer(url))
    }
    await execa("psql", [url, "--quiet", "--command", FILL, "--command", "ANALYZE"])
    const get = { name: "get_ticket", arguments: { id: idOf(ROWS / 2) } }
    const rates = Record.map(files, (file) => () => callsPerSecond(file, CALLS, get))
    return [
      ...rows(
        `get on PostgreSQL over stdio, ${IN_FLIGHT} in flight`,
        "/s",
        await interleave(3, rates)
      ),
      ...(await comparePages("PostgreSQL", files.ours)),
      ...(await onSqlite(bench, root))
    ]
  } finally {
    await remove()
  }
}

/** The project has its database already, so no row includes an install. */
export const addTable: Scenario = async (bench) => {
  const root = join(bench.folder(), "tables")
  await bench.cli([root, "--yes", "--no-git", "--with", "database", "--pm", "npm"], bench.root)
  let count = 0
  const adding = async (measure: string, command: string, flags: ReadonlyArray<string>) => {
    const ours = () => bench.timed([command, `item${count++}`, ...flags], root)
    return rows(`${command}${measure}`, "ms", await interleave(3, { ours }))
  }
  const columns = (length: number) =>
    Array.from({ length }, (_, n) => ["--column", `field${n}:string(1..200)`]).flat()
  return [
    ...(await adding(", verified, 5 columns", "add-table", columns(5))),
    ...(await adding(" --no-verify, 5 columns", "add-table", [...columns(5), "--no-verify"])),
    ...(await adding(" --no-verify, 50 columns", "add-table", [...columns(50), "--no-verify"])),
    ...(await adding(" --no-verify", "add-migration", ["--no-verify"]))
  ]
}
