import { interleave, type Row, rows } from "../measure.ts"
import * as servers from "../servers.ts"
import type { Scenario } from "../Workbench.ts"

/** The Inspector lists the tools on one revision; `verify` probes every revision and audits. */
export const verify: Scenario = async (bench) => {
  const inspector = await bench.peerCommand(
    "mcp-inspector",
    "@modelcontextprotocol/inspector@2.19.0"
  )
  const cwd = bench.folder()
  const results: Array<Row> = []
  for (const [label, tools] of Object.entries({ "1 tool": 1, "500 tools": 500 })) {
    const server = [process.execPath, await servers.ours(bench, tools)]
    const compare = async (ours: ReadonlyArray<string>, peer: string) =>
      rows(
        `${ours[0]} -- COMMAND, ${label}`,
        "ms",
        await interleave(5, {
          ours: () => bench.timed([...ours, "--", ...server], cwd),
          Inspector: () => inspector(["--cli", ...server, "--method", ...peer.split(" ")], cwd)
        })
      )
    results.push(
      ...(await compare(["verify"], "tools/list --strict")),
      ...(await compare(
        ["call", "lookup_0", "city=Lisbon"],
        "tools/call --tool-name lookup_0 --tool-arg city=Lisbon"
      ))
    )
  }
  return results
}
