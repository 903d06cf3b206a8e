import { Record } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { interleave, median, type Row, rows, time } from "../measure.ts"
import { type Scenario, SDK, type Workbench } from "../Workbench.ts"

/** The monotonic clock is the machine's, so two processes can compare it. */
const NOW = "Number(process.hrtime.bigint()) / 1e6"
const now = (): number => Number(process.hrtime.bigint()) / 1e6

const OUR_TOOL = `import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpToolkit } from "#kit"
import { ticked } from "../events/ticked.ts"

export const publish = McpToolkit.handler(
  Tool.make("publish", { description: "Publish", parameters: Schema.Struct({ count: Schema.Int }) }),
  Effect.fnUntraced(function* ({ count }) {
    for (let n = 0; n < count; n++) yield* ticked.publish({ at: ${NOW} })
  })
)
`

const SDK_SERVER = `import { McpServer } from "@modelcontextprotocol/server"
import { EventsExtension } from "@modelcontextprotocol/server/ext/events"
import { serveStdio } from "@modelcontextprotocol/server/stdio"
import * as z from "zod"

const events = new EventsExtension({ emitBuffer: { maxEvents: 10_000 } })
const ticked = events.registerEvent("ticked", { emitOnly: true, replay: true, payloadSchema: z.object({ at: z.number() }) })
serveStdio(() => {
  const server = new McpServer({ name: "peer", version: "1.0.0" }, { extensions: [events] })
  server.registerTool("publish", { inputSchema: z.object({ count: z.number() }) }, async ({ count }) => {
    for (let n = 0; n < count; n++) await ticked.emit({ data: { at: ${NOW} } })
    return { content: [] }
  })
  return server
})
`

const ours = async (bench: Workbench): Promise<string> => {
  const root = await bench.project("--template", "empty", "--with", "events")
  await bench.cli(["add-event", "ticked", "--payload", "at:number", "--no-verify"], root)
  bench.write(root, "src/tools/publish.ts", OUR_TOOL)
  bench.write(root, "src/tools/index.ts", 'export { publish } from "./publish.ts"\n')
  await bench.build(root)
  return join(root, "dist/main.js")
}

const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {}
}
const DELIVERIES = 20_000
const BURST = 500

/** Holds `subscribers` streams over stdio. A gap or an error fails the run. */
const measure = async (file: string, subscribers: number) => {
  const child = spawn(process.execPath, [file], { stdio: ["pipe", "pipe", "ignore"] })
  const exited = once(child, "exit")
  const lines = createInterface({ input: child.stdout })
  let id = 0
  const send = (method: string, params: object) =>
    child.stdin.write(
      `${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params: { ...params, _meta } })}\n`
    )
  /** Waits for `count` notifications of a type, and gives the age of the last one's event. */
  const receive = (type: string, count: number) =>
    new Promise<number>((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(`${file}: ${count} × ${type} missing`)),
        60_000
      ).unref()
      const onLine = (line: string): void => {
        const { error, method, params } = JSON.parse(line)
        if (error || params?.truncated) reject(new Error(line))
        if (method !== `notifications/events/${type}` || --count > 0) return
        clearTimeout(timer)
        lines.off("line", onLine)
        resolve(now() - params.data?.at)
      }
      lines.on("line", onLine)
    })
  const publish = (count: number): Promise<number> => {
    send("tools/call", { name: "publish", arguments: { count } })
    return receive("event", count * subscribers)
  }

  try {
    for (let n = 0; n < subscribers; n++) send("events/stream", { name: "ticked" })
    await receive("active", subscribers)
    const latencies: Array<number> = []
    for (let n = 0; n < (subscribers === 1 ? 200 : 10); n++) latencies.push(await publish(1))
    const total = DELIVERIES / subscribers
    const millis = await time(async () => {
      for (let left = total; left > 0; left -= BURST) await publish(Math.min(left, BURST))
    })
    return { latency: median(latencies), rate: DELIVERIES / (millis / 1000) }
  } finally {
    child.kill()
    await exited
  }
}

export const events: Scenario = async (bench) => {
  const files = {
    ours: await ours(bench),
    SDK: bench.write(await bench.peers(...SDK), "events.js", SDK_SERVER)
  }
  const results: Array<Row> = []
  for (const subscribers of [1, 1000]) {
    const samples = await interleave(
      3,
      Record.map(files, (file) => () => measure(file, subscribers))
    )
    const column = (key: "latency" | "rate") =>
      Record.map(samples, (all) => all.map((it) => it[key]))
    const who = subscribers === 1 ? "1 stream" : "1,000 streams"
    results.push(
      ...rows(`Publish to last delivery, stdio, ${who}`, "ms", column("latency")),
      ...rows(`Events delivered, stdio, ${who}`, "/s", column("rate"))
    )
  }
  return results
}
