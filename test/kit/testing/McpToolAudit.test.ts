import { Ajv2020 } from "ajv/dist/2020.js"
import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { invalidities } from "../../../src/kit/testing/audit/schemas.ts"
import * as McpToolAudit from "../../../src/kit/testing/McpToolAudit.ts"

const input = (properties: object, rest: object = {}) => ({
  type: "object",
  properties,
  additionalProperties: false,
  ...rest
})
const tool = (rest: object = {}) => ({
  name: "echo",
  description: "Echoes",
  inputSchema: input({}),
  ...rest
})
const withParameter = (schema: object) =>
  tool({ inputSchema: input({ value: { description: "A value", ...schema } }) })
const ids = (tools: ReadonlyArray<unknown>, policy?: McpToolAudit.Policy) =>
  McpToolAudit.check(tools, policy).map(({ id }) => id)

describe("McpToolAudit", () => {
  it("takes a group as described when all of its fields are", () => {
    const zip = { type: "string", description: "The postcode" }
    const withGroup = (group: object) => ids([tool({ inputSchema: input({ group }) })])
    expect(withGroup(input({ inner: input({ zip }) }))).toEqual([])
    expect(withGroup({ type: "array", items: input({ zip }) })).toEqual([])
    expect(withGroup(input({ zip, city: { type: "string" } }))).toEqual([
      "parameter-description-missing"
    ])
  })

  it.each([
    ["a free-form object", { type: "object" }],
    ["a record", { type: "object", additionalProperties: { type: "string" } }],
    [
      "any JSON value",
      { anyOf: [{ type: "string" }, { type: "object" }, { type: "array", items: {} }] }
    ],
    ["a default that looks like a schema", { type: "object", default: { type: "array" } }],
    [
      "a property named like a keyword",
      input({ type: { type: "string" }, $ref: { type: "string" } })
    ],
    ["a recursive reference", { $ref: "#" }]
  ])("finds nothing in %s", (_, schema) => {
    expect(ids([withParameter(schema)])).toEqual([])
  })

  it("counts the server's name towards a tool's, as Gemini CLI does", () => {
    const withServer = (length: number) =>
      McpToolAudit.check([tool({ name: "t".repeat(40) })], { serverName: "s".repeat(length) })
    expect(withServer(18)).toEqual([])
    expect(withServer(19)).toMatchObject([{ id: "tool-name-long", level: "warning" }])
  })

  it("reads a description inside a branch or behind a reference", () => {
    const described = { type: "string", description: "Text" }
    const inputSchema = input(
      { a: { anyOf: [described, { type: "null" }] }, b: { $ref: "#/$defs/a~1b" } },
      { $defs: { "a/b": described } }
    )
    expect(ids([tool({ inputSchema })])).toEqual([])
  })

  it("says where, and in which tool", () => {
    expect(McpToolAudit.check([withParameter({ type: "array" })])).toMatchObject([
      {
        id: "array-without-items",
        level: "error",
        tool: "echo",
        seen: "No `items`: #/properties/value"
      }
    ])
  })

  it("only warns of a parameter that takes anything", () => {
    expect(McpToolAudit.check([withParameter({})])).toMatchObject([
      { id: "property-untyped", level: "warning" }
    ])
  })

  it("follows the policy", () => {
    const open = tool({ inputSchema: { type: "object" }, outputSchema: { type: "string" } })
    expect(ids([open])).toEqual(["input-open", "output-root-not-object"])
    expect(ids([open], { input: "any", objectRootedOutput: false })).toEqual([])
    expect(
      ids([tool()], {
        input: "open",
        maxDescription: 3,
        requireOutputSchema: true,
        requireTitle: true,
        requireHints: true
      })
    ).toEqual([
      "description-too-long",
      "input-closed",
      "output-schema-missing",
      "title-missing",
      "hints-missing"
    ])
  })

  it("refuses a schema nested too deeply to walk", () => {
    const inputSchema = JSON.parse(`${'{"not":'.repeat(50_000)}{}${"}".repeat(50_000)}`)
    expect(ids([tool({ inputSchema })])).toEqual(["schema-too-deep"])
  })

  const keywords = [
    "type",
    "required",
    "enum",
    "items",
    "anyOf",
    "properties",
    "minimum",
    "minLength",
    "multipleOf",
    "title",
    "uniqueItems",
    "not",
    "prefixItems",
    "dependentRequired"
  ]
  const { schema } = fc.letrec((tie) => ({
    schema: fc.dictionary(fc.constantFrom(...keywords), tie("value"), {
      maxKeys: 2,
      noNullPrototype: true
    }),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("string", "array", "text", 0, 1, -1, 1.5, true, null),
      tie("schema"),
      fc.array(tie("value"), { maxLength: 2 })
    )
  }))

  it("agrees with Ajv on what the 2020-12 meta-schema allows", () => {
    const ajv = new Ajv2020()
    fc.assert(
      fc.property(schema, (each) => {
        expect(invalidities(each, { allowItemsList: false }).length === 0).toBe(
          ajv.validateSchema(each)
        )
      }),
      { seed: 1, numRuns: 2000 }
    )
  })

  it("gives bounded findings for any JSON", () => {
    fc.assert(
      fc.property(fc.jsonValue(), schema, (junk, each) => {
        const tools = [junk, tool({ inputSchema: { ...each, type: "object" }, outputSchema: junk })]
        for (const { seen } of McpToolAudit.check(tools)) expect(seen.length).toBeLessThan(1000)
      }),
      { seed: 1, numRuns: 300 }
    )
  })
})
