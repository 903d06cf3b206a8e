import { NodeFileSystem } from "@effect/platform-node"
import { Effect } from "effect"
import { expect, it } from "vitest"
import { DOCUMENT_LIMITS, parseDocument, readDocument } from "../../src/schema/document.ts"

const parse = (text: string) => parseDocument(Buffer.from(text), "file")
const refusal = (text: string) => Effect.runPromise(Effect.flip(parse(text)))

it.each([
  '{"a":{"b":["é",1]}}',
  '\uFEFF{\r\n"a":{"b":["é",1]}}\r\n',
  '// note\n{"a":{"b":["é",1,],/* note */},}',
  "\uFEFF# note\r\na:\r\n  b:\r\n  - é\r\n  - 1\r\n",
  "---\na:\n  <<: { b: [é, 1] }"
])("reads %j", async (text) => {
  expect(await Effect.runPromise(parse(text))).toEqual({ a: { b: ["é", 1] } })
})

it("keeps a YAML date as text", async () => {
  expect(await Effect.runPromise(parse("a: 2024-01-02"))).toEqual({ a: "2024-01-02" })
})

const doubling = (use: (alias: string) => string) =>
  Array.from(
    { length: 60 },
    (_, i) => `a${i}: &a${i} ${i === 0 ? "{ k: 1 }" : use(`*a${i - 1}`)}`
  ).join("\n")

it.each([
  ["broken JSON", '{\n"a": tru}', /line 2, column 6/u],
  ["broken YAML", "a: [1\nb: 2", /line 2/u],
  ["nothing", " \n", /empty/u],
  ["deep JSON", "[".repeat(50_000) + "]".repeat(50_000), /nested more than/u],
  ["deep unfinished JSON", "[".repeat(50_000), /nested more than/u],
  ["deep YAML", `a: ${"[".repeat(5000)}${"]".repeat(5000)}`, /nested more than/u],
  ["an alias to itself", "a: &a [*a]", /nested more than|alias/u],
  ["exploding aliases", doubling((alias) => `[${alias}, ${alias}]`), /alias/u],
  [
    "exploding merges",
    doubling((alias) => `{ x: { <<: ${alias} }, y: { <<: ${alias} } }`),
    /alias/u
  ],
  ["a huge file", " ".repeat(DOCUMENT_LIMITS.bytes + 1), /larger than 16 MiB/u]
])("refuses %s", async (_, text, reason) => {
  expect((await refusal(text)).message).toMatch(reason)
})

it("names a file that is missing", async () => {
  const read = readDocument("missing.json").pipe(Effect.flip, Effect.provide(NodeFileSystem.layer))
  expect((await Effect.runPromise(read)).message).toBe(
    "Cannot read missing.json: there is no such file"
  )
})
