import { Effect, Record } from "effect"
import { Xml } from "effect/encoding"
import * as fc from "fast-check"
import { existsSync } from "node:fs"
import { join, relative } from "node:path"
import { describe, expect, it } from "vitest"
import { rules as auditRules } from "../../src/kit/testing/audit/findings.ts"
import { junit } from "../../src/verify/junit.ts"
import { finding, rules } from "../../src/verify/rules.ts"
import { servedChanges } from "../../src/verify/servedChanges.ts"
import {
  CHECKOUT,
  cli,
  makeProject,
  readText,
  succeed,
  tempDir,
  writeText
} from "../support/cli.ts"
import { fixture, onFixture } from "./support.ts"

const verify = (args: ReadonlyArray<string>, cwd = tempDir()) =>
  cli(["verify", "--timeout", "30", ...args], { cwd })

describe.concurrent("verify", () => {
  it("fails on a warning only with --strict, and resolves relative paths before it moves", async () => {
    const server = ["--", process.execPath, relative(CHECKOUT, fixture("broken/input-open"))]
    const lenient = await verify(server, CHECKOUT)
    expect(lenient.exitCode).toBe(0)
    expect(lenient.stdout).toMatch(/warning input-open\n {2}echo: .+\n {2}Breaks: .+\n {2}Fix: .+/)
    expect(lenient.stdout).not.toContain("depends-on-shell")
    const strict = await verify(["--strict", "--json", ...server], CHECKOUT)
    expect(strict.exitCode).toBe(1)
    expect(JSON.parse(strict.stdout)).toMatchObject({
      ok: false,
      servers: [{ transport: "stdio", server: { name: "fixture" }, served: { tools: ["echo"] } }],
      findings: expect.arrayContaining([
        expect.objectContaining({ id: "input-open", level: "warning", tool: "echo" })
      ])
    })
  })

  it("shows the stderr of a server that dies, in JUnit too, and records no snapshot", async () => {
    const cwd = tempDir()
    const { exitCode, stdout } = await verify(
      ["--junit", "out/junit.xml", "--snapshot", "s.json", ...onFixture("broken/server-stopped")],
      cwd
    )
    expect(exitCode).toBe(1)
    expect(stdout).toContain("The database is missing")
    expect(readText(cwd, "out/junit.xml")).toMatch(
      /failures="1".*<failure type="server-stopped".*The database is missing/s
    )
    expect(existsSync(join(cwd, "s.json"))).toBe(false)
  })

  it("records a snapshot, fails on a breaking change until --update, and calls no tool", async () => {
    const cwd = tempDir()
    const tool = (name: string) => ({
      name,
      description: name,
      inputSchema: { type: "object", additionalProperties: false }
    })
    const run = (names: Array<string>, ...flags: Array<string>) => {
      writeText(cwd, "tools.json", JSON.stringify(names.map(tool)))
      return verify(
        ["--snapshot", "s.json", ...flags, ...onFixture("sound/from-file", "tools.json")],
        cwd
      )
    }
    expect((await run(["a", "b"])).stdout).toContain("Snapshot s.json: recorded")
    const saved = `\ufeff${readText(cwd, "s.json").replaceAll("\n", "\r\n")}`
    writeText(cwd, "s.json", saved)
    const changed = await run(["c", "a"])
    expect(changed.exitCode).toBe(1)
    expect(changed.stdout).toMatch(
      /info snapshot-compatible\n {2}tool c: added.*error snapshot-breaking\n {2}tool b: removed/s
    )
    expect(readText(cwd, "s.json")).toBe(saved)
    expect((await run(["c", "a"], "--update")).exitCode).toBe(0)
    expect(JSON.parse(readText(cwd, "s.json")).tools).toEqual([tool("a"), tool("c")])
    expect(existsSync(join(cwd, "tools.json.calls"))).toBe(false)
  })

  it.for(["--all", "--search"])(
    "a snapshot sees into the folded part of an import with %s",
    async (flag) => {
      const cwd = await makeProject("--template", "empty")
      const objectOf = (value: object) => ({
        type: "object",
        properties: Object.fromEntries([..."abcdefghi"].map((key) => [key, value]))
      })
      const importWith = (type: string) => {
        const schema = objectOf(objectOf(objectOf({ type })))
        const post = {
          operationId: "send",
          requestBody: { content: { "application/json": { schema } } }
        }
        writeText(cwd, "api.json", JSON.stringify({ openapi: "3.1.0", paths: { "/a": { post } } }))
        const words = ["add-openapi", "api.json", "--name", "api", "--no-verify", flag]
        return succeed(cli(words, { cwd }))
      }
      await importWith("string")
      await succeed(verify(["--snapshot", "s.json"], cwd))
      await importWith("boolean")
      const { exitCode, stdout } = await verify(["--snapshot", "s.json"], cwd)

      expect(readText(cwd, "s.json")).toContain("The schema is abridged")
      expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/tool send: .*body\.a\.a\.a/)])
    }
  )

  it.for([
    [["--snapshot", "notes.json", "--update", "--", "node"], "notes.json is not a snapshot"],
    [["--url", "localhost:3000"], "not an http or https URL"],
    [["--url", "http://127.0.0.1/mcp", "--header", "SECRET"], "A --header is not valid"],
    [["node", "main.js"], "create-effect-mcp verify -- node main.js"],
    [["--", "node main.js"], "taken as one word"],
    [["--"], "No command follows --"]
  ] as const)("refuses %j", async ([args, message]) => {
    const cwd = tempDir()
    writeText(cwd, "notes.json", "{}")
    const { all, exitCode } = await verify(args, cwd)
    expect([exitCode, readText(cwd, "notes.json")]).toEqual([1, "{}"])
    expect(all).toContain(message)
    expect(all).not.toContain("SECRET")
  })
})

it("compares prompts, resources and events too", () => {
  const before = {
    resources: [{ uri: "a://b", mimeType: "text/plain" }],
    prompts: [{ name: "p", arguments: [{ name: "x" }] }, { name: "q" }],
    events: [{ name: "e", delivery: ["poll", "push"] }]
  }
  const after = {
    resources: [{ uri: "a://b", mimeType: "text/html" }],
    prompts: [
      { name: "p", arguments: [{ name: "x", required: true }] },
      { name: "q", arguments: [{ name: "y" }] }
    ],
    events: [{ name: "e", delivery: ["poll"] }]
  }
  expect(servedChanges(before, after).map(({ level, seen }) => `${level} ${seen}`)).toEqual([
    "error resource a://b: its MIME type is no longer text/plain",
    "error prompt p: parameter x is now required",
    "info prompt q: optional parameter y was added",
    "error event e: push delivery was removed"
  ])
})

it("writes well-formed JUnit whatever a server says", async () => {
  const text = fc.string({
    unit: fc.constantFrom("<", "&", '"', "]]>", "\0", "\u001b[1m", "\ud800", "\uffff", "😀", "a")
  })
  await fc.assert(
    fc.asyncProperty(text, async (seen) => {
      const checks = [{ name: "c", findings: [finding("stdout-noise", seen)] }]
      const root = await Effect.runPromise(
        Effect.flatMap(junit([{ name: "s", checks, stderr: seen }], false), (xml) =>
          Effect.fromResult(Xml.parse(xml))
        )
      )
      expect(root.attributes).toMatchObject({ tests: "1", failures: "1" })
    }),
    { seed: 1, numRuns: 50 }
  )
})

it("documents every finding, with its level", () => {
  const documented = [
    ...readText(CHECKOUT, "docs/verify.md").matchAll(/^\| `([a-z-]+)` \| (error|warning|info) \|/gm)
  ]
  expect(Object.fromEntries(documented.map(([, id, level]) => [id, level]))).toEqual(
    Record.map({ ...rules, ...auditRules }, ({ level }) => level)
  )
})
