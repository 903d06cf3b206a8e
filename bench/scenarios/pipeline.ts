// What access rules and a served Toolkit add to a call, beside the same tool without them.
import { Record } from "effect"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { IN_FLIGHT, interleave, type Row, rows, time } from "../measure.ts"
import * as servers from "../servers.ts"
import { callsPerSecond, connect } from "../stdioClient.ts"
import type { Scenario, Workbench } from "../Workbench.ts"

const PLAIN = "our plain tool"

const RULES = `{ visible: ({ id }) => id !== "guest", authorize: ({ city }) => city !== "" }`
const HOOK = `defaultScopes: ["cities:read"], around: (next) => next,`

/** Every tool has `visible`, `authorize` and a scope, and the server has a hook. */
const withRules = async (bench: Workbench, tools: number): Promise<string> => {
  const file = await servers.ours(bench, tools)
  const root = join(file, "../..")
  const edit = (path: string, from: RegExp, to: string) => {
    const code = readFileSync(join(root, path), "utf8")
    if (!from.test(code)) throw new Error(`${path} has no ${from}`)
    bench.write(root, path, code.replace(from, to))
  }
  for (let n = 0; n < tools; n++) edit(`src/tools/lookup-${n}.ts`, /\)\n$/, `, ${RULES})\n`)
  edit("src/server.ts", /^ {2}tools,/m, `${HOOK} tools,`)
  await bench.build(root)
  return file
}

const compareCalls = async (
  what: string,
  files: Readonly<Record<"ours" | typeof PLAIN, string>>,
  { city, count }: { readonly city: string; readonly count: number }
): Promise<ReadonlyArray<Row>> => {
  const call = { name: "lookup_0", arguments: { city, limit: 5 } }
  const rates = Record.map(files, (file) => () => callsPerSecond(file, count, call))
  return rows(`${what}, stdio, ${IN_FLIGHT} in flight`, "/s", await interleave(3, rates))
}

const SMALL = { city: "Lisbon", count: 20_000 }
const LARGE = { city: "x".repeat(100_000), count: 500 }

const laterList = (file: string) => async () => {
  const client = await connect(file)
  await client.request("tools/list")
  return time(() => client.request("tools/list")).finally(client.close)
}

export const policy: Scenario = async (bench) => {
  const both = async (tools: number) => ({
    ours: await withRules(bench, tools),
    [PLAIN]: await servers.ours(bench, tools)
  })
  const lists = Record.map(await both(500), laterList)
  return [
    ...(await compareCalls("Calls under every rule", await both(1), SMALL)),
    ...rows("A later list of 500 tools with `visible`", "ms", await interleave(7, lists))
  ]
}

const TOOLKIT = `import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect/ai"
import { Toolkits } from "#kit/toolkit"

const Cities = Toolkit.make(Tool.make("lookup_0", {
  parameters: Schema.Struct({ city: Schema.String, limit: Schema.optionalKey(Schema.Int) }),
  success: Schema.Struct({ text: Schema.String })
}))
const handlers = Cities.toLayer({ lookup_0: ({ city }) => Effect.succeed({ text: city }) })
export const cities = Toolkits.serve(Cities, handlers)
`

export const toolkit: Scenario = async (bench) => {
  const root = await bench.project("--template", "empty", "--with", "toolkit")
  bench.write(root, "src/extensions/index.ts", TOOLKIT)
  await bench.build(root)
  const files = { ours: join(root, "dist/main.js"), [PLAIN]: await servers.ours(bench, 1) }
  return [
    ...(await compareCalls("Small calls of a served Toolkit", files, SMALL)),
    ...(await compareCalls("100 kB calls of a served Toolkit", files, LARGE))
  ]
}
