import { readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { Effect } from "effect"
import { expect, it } from "vitest"
import { printInputs } from "../../src/openapi/write/inputSchemas.ts"
import { answer, answerJson, listen } from "../kit/openapi/loopback.ts"
import { tempDir, writeText } from "../support/cli.ts"
import { callOf, fixture, load, loadEffect } from "./support.ts"

const refusal = async (...args: Parameters<typeof loadEffect>) => {
  const { fix, message } = await Effect.runPromise(Effect.flip(loadEffect(...args)))
  return `${message} ${fix}`
}

const referringTo = ($ref: string) =>
  JSON.stringify({
    openapi: "3.0.0",
    paths: { "/a": { get: { operationId: "a", parameters: [{ $ref }] } } }
  })
const parameter = '{ "name": "found", "in": "query" }'

const save = (text: string) => {
  const root = tempDir()
  writeText(root, "api/main.yaml", text)
  writeText(root, "outside.json", parameter)
  return { root, file: join(root, "api/main.yaml") }
}

it("joins sibling files, and names schemas after them", async () => {
  const api = await load(fixture("split/openapi.yaml"))
  const { definitions, loosened, schemas } = printInputs(
    api,
    [{ name: "a", call: callOf(api, "addPlant") }],
    []
  )
  expect([definitions.map(({ name }) => name), loosened]).toEqual([["Soil", "Plant"], []])
  expect(
    schemas[0]?.accepts({ body: { name: "a", cuttings: [{ name: "b", default: "clay" }] } })
  ).toBe(true)
  expect(
    schemas[0]?.accepts({ body: { name: "a", cuttings: [{ name: "b", default: "rock" }] } })
  ).toBe(false)
})

it.each(["../outside.json", "%2e%2e/outside.json", "link.json"])(
  "follows %s out of the folder only when allowed",
  async ($ref) => {
    const { file, root } = save(referringTo($ref))
    symlinkSync(join(root, "outside.json"), join(root, "api/link.json"))
    expect(await refusal(file)).toMatch(/outside the description's folder.*--allow-external-refs/)
    expect(callOf(await load(file, { allowExternalRefs: true }), "a").inputs).toMatchObject([
      { name: "found" }
    ])
  }
)

it("fetches a network address only when allowed, and without the download's headers", async () => {
  const other = await listen(answerJson(parameter))
  const api = await listen(answerJson(referringTo(`${other.url}/p.json`)))
  expect(await refusal(save(referringTo(`${other.url}/p.json`)).file)).toContain(
    "a network address"
  )
  expect(await refusal(api.url)).toContain("a network address")
  expect(other.received).toEqual([])
  await load(api.url, { allowExternalRefs: true, headers: { "x-key": "secret" } })
  expect([api, other].map(({ received }) => received.at(-1)?.headers["x-key"])).toEqual([
    "secret",
    undefined
  ])
})

it("downloads a description with its siblings, and starts relative servers at its address", async () => {
  const api = await listen((response, { target }) =>
    response.end(readFileSync(fixture(`split${decodeURI(target)}`)))
  )
  expect(await load(`${api.url}/openapi.yaml`)).toMatchObject({
    server: api.url,
    operations: [{ id: "addPlant" }]
  })
})

it("lets no download lead to a local file, nor a sibling to another server", async () => {
  const local = await listen(
    answerJson(referringTo(pathToFileURL(join(save("").root, "outside.json")).href))
  )
  expect(await refusal(local.url, { allowExternalRefs: true })).toContain(
    "cannot be read from there"
  )

  const other = await listen(answerJson(parameter))
  const api = await listen((response, request, count) =>
    (count === 1 ? answerJson(referringTo("p.json")) : answer(302, { location: other.url }))(
      response,
      request,
      count
    )
  )
  expect(await refusal(api.url)).toContain("302 Found")
  expect(other.received).toEqual([])
})

it("names --header for a private description, and shows no token", async () => {
  const api = await listen(answer(401))
  const message = await refusal(`${api.url}/api.json?token=secret`)
  expect(message).toMatch(/401 Unauthorized.*--header/)
  expect(message).not.toContain("secret")
})

const aliases = Array.from(
  { length: 30 },
  (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`
)

it.each([
  ["exploding aliases", ["a0: &a0 [x]", ...aliases].join("\n"), /alias/i],
  ["deep nesting", `a: ${"[".repeat(200)}${"]".repeat(200)}`, /nested more than 128/],
  ["another kind of document", "name: a", /no OpenAPI description/],
  ["another version", "swagger: 1.2", /1\.2 is not supported/],
  ["no operations", "openapi: 3.1\nwebhooks: {}", /no operations/],
  ["a missing sibling", referringTo("gone.yaml"), /gone\.yaml: there is no such file/]
])("refuses %s", async (_, text, message) => {
  expect(await refusal(save(text).file)).toMatch(message)
})
