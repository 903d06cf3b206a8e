import { cpus } from "node:os"
import type { Row } from "./measure.ts"
import * as index from "./scenarios/index.ts"
import { type Scenario, Workbench } from "./Workbench.ts"

const figure = (value: number, unit: Row["unit"]): string =>
  `${value.toLocaleString("en", { maximumSignificantDigits: 3 })}${unit === "/s" ? "" : " "}${unit}`

const format = ({ measure, ours, peer, unit }: Row): string => {
  const beside = peer
    ? [peer.name, figure(peer.value, unit), (ours / peer.value).toFixed(2)]
    : ["", "", ""]
  return `| ${[measure, figure(ours, unit), ...beside].join(" | ")} |`
}

const scenarios = new Map(Object.entries<Scenario>(index))
const wanted = process.argv.length > 2 ? process.argv.slice(2) : [...scenarios.keys()]
const unknown = wanted.filter((name) => !scenarios.has(name))
if (unknown.length > 0) {
  console.error(
    `No scenario ${unknown.join(", ")}. Choose from: ${[...scenarios.keys()].join(", ")}`
  )
  process.exit(1)
}

// A peer would otherwise report each run to its makers, and wait for that.
process.env["XMCP_TELEMETRY_DISABLED"] = "true"

const bench = new Workbench()
try {
  await bench.setUp()
  console.log(
    `Node ${process.versions.node}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`
  )
  for (const name of wanted) {
    const rows = (await scenarios.get(name)?.(bench)) ?? []
    console.log(
      `\n### ${name}\n\n| Measure | Ours | Peer | Peer's | Ratio |\n| --- | --- | --- | --- | --- |`
    )
    console.log(rows.map(format).join("\n"))
  }
} finally {
  bench.remove()
}
