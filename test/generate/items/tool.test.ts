import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import fc from "fast-check"
import { transformSync } from "rolldown/utils"
import { expect, it } from "vitest"
import * as Kit from "#kit"
import type { Item } from "../../../src/generate/items/Item.ts"
import { spell } from "../../../src/generate/items/names.ts"
import { promptItem } from "../../../src/generate/items/prompt.ts"
import { resourceItem } from "../../../src/generate/items/resource.ts"
import { stubTool, type StubToolOptions } from "../../../src/generate/items/stubTool.ts"
import { parseSpecs } from "../../../src/schema/spec.ts"
import { awkwardText } from "../../schema/support.ts"

const modules = { ...Kit, Effect, Schema, Tool }

/** Runs a generated file, and gives its export. */
const load = ({ exportName, source, test }: Item) => {
  expect(transformSync("item.test.ts", test).errors).toEqual([])
  const body = transformSync("item.ts", source.replace(/^import .*|^export /gm, "")).code
  return new Function(...Object.keys(modules), `{${body}\nreturn ${exportName}}`)(
    ...Object.values(modules)
  )
}

const specs = (...all: Array<string>) => Effect.runSync(parseSpecs(all))
const tool = (options: Partial<StubToolOptions>) =>
  stubTool({
    name: spell("a"),
    description: undefined,
    title: undefined,
    input: { schema: specs() },
    output: undefined,
    hints: {},
    scopes: [],
    services: [],
    ...options
  })

const serve = (item: Item) => {
  const [call] = Effect.runSync(Kit.ToolCall.makeAll({ item: load(item) }))
  return { ...Kit.McpToolkit.describe(call!), scopes: call!.scopes }
}

it("serves any description unchanged", () => {
  fc.assert(
    fc.property(awkwardText, (text) => {
      const [name, schema] = [spell("a"), specs(`b:string ${text}`)]
      const about = { name, description: text }
      expect(
        serve(Effect.runSync(tool({ ...about, title: text, input: { schema } })))
      ).toMatchObject({
        description: text,
        title: text,
        inputSchema: { properties: { b: { description: text } } }
      })
      expect(load(promptItem({ ...about, parameters: schema, services: [] })).description).toBe(
        text
      )
      const resource = resourceItem({
        ...about,
        uri: undefined,
        mimeType: undefined,
        file: undefined,
        services: []
      })
      expect(load(Effect.runSync(resource)).description).toBe(text)
    }),
    { seed: 1, numRuns: 50 }
  )
})

it("marks nothing read-only unless asked, and records scopes", () => {
  expect(serve(Effect.runSync(tool({ scopes: ["notes:write"] })))).toMatchObject({
    annotations: { readOnlyHint: false, idempotentHint: false },
    scopes: ["notes:write"]
  })
})

it("takes an empty list of properties for no parameters", () => {
  const input = { schema: { type: "object", properties: {} }, file: "a.json" }
  expect(serve(Effect.runSync(tool({ input }))).inputSchema).toMatchObject({
    additionalProperties: false
  })
})

it.each([
  [{ type: "array" }, "an object, or a union of objects"],
  [{ type: "module" }, '"module" is not a JSON Schema type'],
  [
    { properties: { a: { $ref: "other.json" } } },
    "at #/properties/a, other.json is not in this document"
  ],
  [{ properties: { "a b": {} } }, 'a parameter named "a b"']
])("refuses the schema %j", (schema, reason) => {
  expect(
    Effect.runSync(Effect.flip(tool({ input: { schema, file: "a.json" } }))).message
  ).toContain(reason)
})

it("reports where a schema became looser", () => {
  const input = { schema: { properties: { a: { not: { const: 1 } } } }, file: "a.json" }
  expect(Effect.runSync(tool({ input })).notes).toEqual([
    expect.stringContaining("a.json#/properties/a")
  ])
})
