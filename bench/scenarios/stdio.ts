import { Record } from "effect"
import { interleave, type Row, rows, time } from "../measure.ts"
import * as servers from "../servers.ts"
import { connect } from "../stdioClient.ts"
import type { Scenario } from "../Workbench.ts"

type Files = { readonly ours: string } & Readonly<Record<string, string>>

const CALLS = 20_000
const IN_FLIGHT = 32

const start = async (file: string) => {
  const begin = performance.now()
  const client = await connect(file)
  await client.request("tools/list")
  const sample = { millis: performance.now() - begin, megabytes: await client.residentMegabytes() }
  await client.close()
  return sample
}

const compareStarts = async (
  label: string,
  rounds: number,
  files: Files
): Promise<ReadonlyArray<Row>> => {
  const samples = await interleave(
    rounds,
    Record.map(files, (file) => () => start(file))
  )
  const column = (key: "millis" | "megabytes") => ({
    ours: [],
    ...Record.map(samples, (all) => all.map((sample) => sample[key]))
  })
  return [
    ...rows(`Spawn to first tools/list, ${label}`, "ms", column("millis")),
    ...rows(`Memory after start, ${label}`, "MB", column("megabytes"))
  ]
}

const callsPerSecond = async (file: string, city: string, calls: number): Promise<number> => {
  const client = await connect(file)
  let left = calls
  const worker = async (): Promise<void> => {
    while (left-- > 0)
      await client.request("tools/call", { name: "lookup_0", arguments: { city, limit: 5 } })
  }
  const millis = await time(() => Promise.all(Array.from({ length: IN_FLIGHT }, worker)))
  await client.close()
  return calls / (millis / 1000)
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
        Record.map(files, (file) => () => callsPerSecond(file, city, count))
      )
    )
  return [
    ...(await compare("small", "Lisbon", CALLS)),
    ...(await compare("100 kB", "x".repeat(100_000), 500))
  ]
}
