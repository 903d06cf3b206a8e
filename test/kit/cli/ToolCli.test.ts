import { expect, it } from "@effect/vitest"
import { Config, Console, Effect, Layer, Schema } from "effect"
import { Tool } from "effect/ai"
import fc from "fast-check"
import { McpToolkit, type Server } from "#kit"
import { CliHarness } from "#kit/cli/testing"
import { SECRET, server } from "../surface/tools.ts"

const run = (words: ReadonlyArray<string>, on: Server.Server = server, stdin = "") =>
  Effect.runPromise(CliHarness.run(on, words, { stdin }))

const result = async (...args: Parameters<typeof run>): Promise<unknown> => {
  const { exitCode, stderr, stdout } = await run(...args)
  expect(exitCode, stderr).toBe(0)
  return JSON.parse(stdout)
}

/** A server whose one tool gives back its arguments. */
const echoing = (fields: Schema.Struct.Fields): Server.Server => {
  const parameters = Schema.Struct(fields)
  const echo = McpToolkit.handler(
    Tool.make("echo", { parameters, success: parameters }),
    Effect.succeed
  )
  return { ...server, tools: { echo } }
}

it.each([
  [["--max-results", "007"], { maxResults: 7 }],
  [["--weight", "-1.5"], { weight: -1.5 }],
  [["--weight", "Infinity"], { weight: "Infinity" }],
  [["--exact"], { exact: true }],
  [["--no-exact"], { exact: false }],
  [["--order", "old"], { order: "old" }],
  [["--tags", "1", "--tags", "b,c"], { tags: ["1", "b,c"] }],
  [["--tags", "-c", "--exact", "--tags", "--x"], { tags: ["-c", "--x"], exact: true }],
  [["--author", '{"name":"Ada"}'], { author: { name: "Ada" } }],
  [["--args", '{"query":"lost","tags":[]}'], { tags: [] }]
])("reads %j by the schema", async (words, expected) => {
  expect(await result(["search-notes", "--query", "42", ...words])).toEqual({
    query: "42",
    maxResults: 10,
    ...expected
  })
})

it("takes none of its own flags for a value", async () => {
  const { stderr } = await run(["search-notes", "--query", "--exact"])
  expect(stderr).toContain("Missing value for flag --query")
})

it("keeps any text as it is", () =>
  fc.assert(
    fc.asyncProperty(fc.oneof(fc.string({ unit: "grapheme" }), fc.json()), async (query) => {
      expect(await result(["search_notes", `--query=${query}`])).toMatchObject({ query })
    }),
    { seed: 7, numRuns: 40 }
  ))

it("reads --args from stdin as an editor saves it", async () => {
  const stdin = '\uFEFF{\r\n"query": "é"\r\n}\r\n'

  expect(await result(["search-notes", "--args", "-"], server, stdin)).toMatchObject({ query: "é" })
})

it.each([
  [["search-notes"], "query: Missing key"],
  [["search-notes", "--query", "a", "--max-results", "many"], "maxResults: Expected"],
  [["search-notes", "--query", "a", "--weight", "12345678901234567890"], "weight: Expected"],
  [["search-notes", "--query", "a", "--query", "b"], "at most 1"],
  [["search-notes", "--querry", "a"], "--query"],
  [["search-notes", "--query", "a", "stray"], "stray"],
  [["search-notes", "--args", "[]"], "--args takes a JSON object"],
  [["search-notes", "--args", "{query:1}"], "--args takes a JSON object"],
  [["serch-notes"], "search-notes"]
])("refuses %j", async (words, message) => {
  expect(await run(words)).toEqual({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining(message)
  })
})

it("gives awkward names a flag each", async () => {
  const names = ["args", "help", "version", "userId", "user_id", "sha256", "größe", "h", "$"]
  const fields = Object.fromEntries(names.map((name) => [name, Schema.String]))
  const flags = ["param-args", "param-help", ...names.slice(2)]
  const words = flags.flatMap((flag, index) => [`--${flag}`, names[index]!])
  const switches = { cache: Schema.Boolean, noCache: Schema.Boolean }

  expect(await result(["echo", ...words], echoing(fields))).toEqual(
    Object.fromEntries(names.map((name) => [name, name]))
  )
  expect(await result(["echo", "--cache=false", "--no-cache"], echoing(switches))).toEqual({
    cache: false,
    noCache: true
  })
})

it("shows help from the schemas, without the tools that opted out", async () => {
  const [root, tool] = await Promise.all([run([]), run(["search-notes", "--help"])])

  expect(root).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("notes-cli") })
  expect(root.stdout).toMatch(/search-notes.* Search the notes\.\n/)
  expect(root.stdout).not.toContain("agents")
  expect(tool.stdout).toMatch(/--query string +What to look for \(required\)/)
  expect(tool.stdout).toMatch(/--weight number/)
  expect(tool.stdout).toMatch(/--order string +\(one of: new, old\)/)
})

it("prints completions on stdout, and what a tool prints on stderr", async () => {
  const talk = McpToolkit.handler(Tool.make("talk"), () => Console.log("noise"))

  expect((await run(["--completions", "bash"])).stdout).toContain("--max-results")
  expect(await run(["talk"], { ...server, tools: { talk } })).toEqual({
    exitCode: 0,
    stdout: "null\n",
    stderr: "noise\n"
  })
})

it("shows a defect's cause only when asked", async () => {
  expect((await run(["crash"])).stderr).not.toContain(SECRET)
  expect(await run(["crash", "--log-level", "error"])).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining(SECRET)
  })
})

it("starts the services for a call, and not for help", async () => {
  const layer = Layer.effectDiscard(Config.String("NOTES_UNSET_SETTING"))
  const broken = { ...server, services: { broken: { key: "test/Broken", layer } } }

  expect((await run(["whoami", "--help"], broken)).exitCode).toBe(0)
  expect(await run(["whoami"], broken)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("NOTES_UNSET_SETTING")
  })
})
