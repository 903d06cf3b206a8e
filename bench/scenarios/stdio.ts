import { Record } from "effect"
import { column, IN_FLIGHT, interleave, type Row, rows } from "../measure.ts"
import * as servers from "../servers.ts"
import { callsPerSecond, connect } from "../stdioClient.ts"
import type { Scenario } from "../Workbench.ts"

const CALLS = 20_000

const start = async (file: string) => {
  const begin = performance.now()
  const client = await connect(file)
  await client.request("tools/list")
  const sample = { millis: performance.now() - begin, megabytes: await client.residentMegabytes() }
  await client.close()
  return sample
}

const compareStarts = async <Peer extends string>(
  label: string,
  rounds: number,
  files: Readonly<Record<"ours" | Peer, string>>
): Promise<ReadonlyArray<Row>> => {
  const samples = await interleave(
    rounds,
    Record.map(files, (file) => () => start(file))
  )
  return [
    ...rows(`Spawn to first tools/list, ${label}`, "ms", column(samples, "millis")),
    ...rows(`Memory after start, ${label}`, "MB", column(samples, "megabytes"))
  ]
}

export const startup: Scenario = async (bench) => [
  ...(await compareStarts("starter", 21, {
    ours: await servers.starter(bench),
    SDK: await servers.sdk(bench, 1),
    "SDK, bundled": await servers.sdkBundled(bench, 1),
    xmcp: await servers.xmcp(bench),
    "bare Node": servers.bareNode(bench)
  })),
  ...(await compareStarts("500 tools", 11, {
    ours: await servers.ours(bench, 500),
    SDK: await servers.sdk(bench, 500)
  }))
]

export const calls: Scenario = async (bench) => {
  const files = { ours: await servers.ours(bench, 1), SDK: await servers.sdk(bench, 1) }
  const compare = async (label: string, city: string, count: number) =>
    rows(
      `Calls over stdio, ${IN_FLIGHT} in flight, ${label}`,
      "/s",
      await interleave(
        5,
        Record.map(
          files,
          (file) => () =>
            callsPerSecond(file, count, { name: "lookup_0", arguments: { city, limit: 5 } })
        )
      )
    )
  return [
    ...(await compare("small", "Lisbon", CALLS)),
    ...(await compare("100 kB", "x".repeat(100_000), 500))
  ]
}
