import { readFileSync } from "node:fs"
import { pathToFileURL } from "node:url"
import { execa } from "execa"
import { type Row, rows, time } from "../measure.ts"
import type { Scenario } from "../Workbench.ts"

/** Five operations and two schemas for each kind of item. */
const describeApi = (operations: number): object => {
  const paths: Record<string, object> = {}
  const schemas: Record<string, object> = {}
  const text = { type: "string", maxLength: 200, description: "A short text." }
  for (let n = 0; n < operations / 5; n++) {
    const ref = (name: string) => ({ $ref: `#/components/schemas/${name}${n}` })
    schemas[`Owner${n}`] = { type: "object", properties: { name: text, age: { type: "integer" } } }
    schemas[`Item${n}`] = {
      type: "object",
      required: ["title"],
      properties: {
        id: { type: "string", readOnly: true },
        title: text,
        state: { enum: ["open", "closed"] },
        owner: ref("Owner"),
        parts: { type: "array", items: ref("Item") }
      }
    }
    const requestBody = { required: true, content: { "application/json": { schema: ref("Item") } } }
    const parameters = ["search", "after", "order"].map((name) => ({
      name,
      in: "query",
      schema: text
    }))
    const operation = (verb: string, rest?: object) => ({
      operationId: `${verb}Item${n}`,
      summary: `${verb} an item`,
      ...rest
    })
    paths[`/items${n}`] = {
      get: operation("find", { parameters }),
      post: operation("add", { requestBody })
    }
    paths[`/items${n}/{id}`] = {
      parameters: [{ name: "id", in: "path", required: true, schema: text }],
      get: operation("get"),
      put: operation("replace", { requestBody }),
      delete: operation("delete")
    }
  }
  return {
    openapi: "3.1.0",
    info: { title: "Items", version: "1" },
    paths,
    components: { schemas }
  }
}

const REPORT_MEMORY = `import { writeFileSync } from "node:fs"
process.on("exit", () => writeFileSync("peak-memory", String(process.resourceUsage().maxRSS)))`

export const openapi: Scenario = async (bench) => {
  const folder = bench.folder()
  const preload = pathToFileURL(bench.write(folder, "memory.mjs", REPORT_MEMORY)).href
  const results: Array<Row> = []
  for (const operations of [250, 1000, 2500]) {
    const file = bench.write(folder, `${operations}.json`, JSON.stringify(describeApi(operations)))
    const args = [
      "--import",
      preload,
      bench.bin,
      "add-openapi",
      file,
      "--name",
      "items",
      "--all",
      "--no-verify"
    ]
    const millis: Array<number> = []
    const megabytes: Array<number> = []
    for (let round = 0; round < 3; round++) {
      const cwd = await bench.project("--template", "empty")
      millis.push(await time(() => execa(process.execPath, args, { cwd })))
      megabytes.push(Number(readFileSync(`${cwd}/peak-memory`, "utf8")) / 1024)
    }
    const measure = `add-openapi --no-verify, ${operations} operations`
    results.push(
      ...rows(measure, "ms", { ours: millis }),
      ...rows(`${measure}: peak memory`, "MB", { ours: megabytes })
    )
  }
  return results
}
