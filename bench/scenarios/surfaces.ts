import { execa } from "execa"
import { join } from "node:path"
import { type Message, stateless, withServer } from "../httpClient.ts"
import { column, interleave, load, type Row, rows, time } from "../measure.ts"
import * as servers from "../servers.ts"
import type { Scenario } from "../Workbench.ts"

const TOOL = "lookup_0"
const SIZES = [
  { label: "small", city: "Lisbon", count: 4000 },
  { label: "100 kB", city: "x".repeat(100_000), count: 300 }
]

/** No peer serves a tool in these ways, so they stand beside our own /mcp and a Node that does nothing. */
export const surfaces: Scenario = async (bench) => {
  const results: Array<Row> = []
  const build = async (tools: number): Promise<string> =>
    join(await servers.ours(bench, tools, "--with", "rest,rpc,cli"), "..")
  const small = await build(1)
  const node =
    (...args: Array<string>) =>
    () =>
      time(() => execa(process.execPath, args))

  for (const [label, dist] of Object.entries({ "1 tool": small, "500 tools": await build(500) })) {
    const samples = await interleave(11, {
      ours: node(join(dist, "cli.js"), TOOL, "--city", "Lisbon"),
      "empty Node process": node("--eval", "")
    })
    results.push(...rows(`One call from the command line, ${label}`, "ms", samples))
  }

  await withServer(join(small, "http.js"), async (server) => {
    for (const { city, count, label } of SIZES) {
      const send = (message: Message) => () =>
        load(count, () => server.post(message, `{"text":"${city.slice(0, 6)}`))
      const payload = { city }
      const samples = await interleave(3, {
        rest: send({ path: `/api/tools/${TOOL}`, body: payload }),
        rpc: send({
          path: "/rpc",
          body: { _tag: "Request", id: 1, tag: TOOL, payload, headers: [] }
        }),
        mcp: send(stateless("tools/call", { name: TOOL, arguments: payload }))
      })
      const { mcp, rest, rpc } = column(samples, "perSecond")
      results.push(
        ...rows(`REST calls, ${label}`, "/s", { ours: rest, "our /mcp": mcp }),
        ...rows(`RPC calls, ${label}`, "/s", { ours: rpc, "our /mcp": mcp })
      )
    }
  })
  return results
}
