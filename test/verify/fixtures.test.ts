import { Effect } from "effect"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { rules as auditRules } from "../../src/kit/testing/audit/findings.ts"
import { McpProbe, McpProcess, McpToolAudit } from "../../src/kit/testing/index.ts"
import { isRunning } from "../../src/verify/descendants.ts"
import { probeHttp } from "../../src/verify/probeHttp.ts"
import { probeHttpBundle } from "../../src/verify/probeHttpBundle.ts"
import { probeStdio } from "../../src/verify/probeStdio.ts"
import { findingsIn, type Probe } from "../../src/verify/Report.ts"
import { rules } from "../../src/verify/rules.ts"
import { CHECKOUT, tempDir } from "../support/cli.ts"
import { fixture, withUrl } from "./support.ts"

const TIMEOUT = 30_000

const stdio = (
  name: string,
  { args = [tempDir()], env = {}, ours = false, timeout = TIMEOUT } = {}
) =>
  Effect.runPromise(
    probeStdio(
      {
        transport: "stdio",
        ours,
        command: { command: process.execPath, args: [fixture(name), ...args], cwd: CHECKOUT, env }
      },
      timeout
    )
  )

const http = (url: string, headers = {}) =>
  Effect.runPromise(probeHttp({ transport: "http", url, headers, ours: false }, TIMEOUT))

/** Any server may start slowly on a busy machine. */
const found = (probe: Probe) => findingsIn(probe).filter(({ id }) => id !== "startup-slow")
const ids = (probe: Probe) => [...new Set(found(probe).map(({ id }) => id))]

const policyOnly = ["input-closed", "output-schema-missing", "title-missing", "hints-missing"]
const testedBelow = [
  "startup-slow",
  "server-silent",
  "process-left-behind",
  "unauthorized",
  "origin-unchecked",
  "auth-missing"
]
const testedWithProjects =
  /^(snapshot|type-check|build|suggested-tool|image|library|scope|tool-list-over|worker)-/

describe.concurrent("a broken server", () => {
  it("is slow to start", async () => {
    expect(findingsIn(await stdio("broken/startup-slow")).map(({ id }) => id)).toEqual([
      "startup-slow"
    ])
  })

  it("hangs, and ignores SIGTERM", async () => {
    expect(ids(await stdio("broken/server-silent", { timeout: 300 }))).toEqual(["server-silent"])
  })

  it.skipIf(process.platform === "win32")(
    "forks, and none of its children outlives the probe",
    async ({ expect }) => {
      const file = join(tempDir(), "pids")
      const withDaemon = process.platform === "linux"
      const args = withDaemon ? [file, file] : [file]
      expect(ids(await stdio("broken/process-left-behind", { args }))).toEqual([
        "process-left-behind"
      ])
      const pids = readFileSync(file, "utf8").trim().split("\n").map(Number)
      expect(pids).toHaveLength(withDaemon ? 18 : 12)
      await expect.poll(() => pids.filter(isRunning), { timeout: 10_000 }).toEqual([])
    }
  )

  it.for(
    Object.keys(rules).filter((id) => !testedBelow.includes(id) && !testedWithProjects.test(id))
  )("gives %s and nothing else", async (id) => {
    const probe = await stdio(`broken/${id}`)
    expect(ids(probe)).toEqual([id])
    if (id === "server-stopped") expect(probe.stderr).toBe("The database is missing")
  })

  it.for(Object.keys(auditRules).filter((id) => !policyOnly.includes(id)))(
    "fails the audit with %s alone",
    async (id) => {
      const { tools } = await Effect.runPromise(
        McpProbe.initialize(McpProcess.node(fixture(`broken/${id}`)))
      )
      expect(McpToolAudit.check(tools).map((finding) => finding.id)).toEqual([id])
    }
  )

  it("needs its folder: an error for a project, and nothing once --env helps", async () => {
    expect(found(await stdio("broken/depends-on-shell", { ours: true }))).toMatchObject([
      { level: "error", seen: expect.stringContaining("ENOENT") }
    ])
    expect(ids(await stdio("broken/depends-on-shell", { env: { FIXTURE_KEY: "1" } }))).toEqual([])
  })

  it("takes any origin, or wants a token", async () => {
    expect(ids(await withUrl("broken/origin-unchecked", http))).toEqual(["origin-unchecked"])
    await withUrl("broken/unauthorized", async (url) => {
      expect(ids(await http(url))).toEqual(["unauthorized"])
      expect(ids(await http(url, { authorization: "Bearer letmein" }))).toEqual([])
    })
  })

  it.for([
    ["auth-missing", ["auth-missing"]],
    ["server-stopped", ["server-stopped"]],
    ["unauthorized", []]
  ] as const)("is a project's HTTP bundle: %s", async ([name, expected]) => {
    const command = McpProcess.node(fixture(`broken/${name}`))
    expect(ids(await Effect.runPromise(probeHttpBundle(command, TIMEOUT)))).toEqual(expected)
  })
})

describe.concurrent("a sound server", () => {
  it("has its pages followed to the end", async () => {
    const probe = await stdio("sound/paged")
    expect(ids(probe)).toEqual([])
    expect(probe.served.tools?.map(({ name }) => name)).toEqual(["tool_0", "tool_1", "tool_2"])
    expect(probe.revisions).toHaveLength(5)
  })

  it("may speak only the stateless revision, with its freer outputs", async () => {
    const probe = await stdio("sound/stateless-only")
    expect([ids(probe), probe.revisions]).toEqual([["revision-not-offered"], ["2026-07-28"]])
  })

  it("may refuse to run twice at once", async () => {
    expect(ids(await stdio("sound/single-instance"))).toEqual([])
  })

  it("on the official SDK has no error, on either transport", async () => {
    const probes = [await stdio("sound/official"), await withUrl("sound/official", http)]
    expect(probes.map(ids)).toEqual([
      ["input-open", "parameter-description-missing", "malformed-ignored"],
      ["input-open", "parameter-description-missing", "origin-unchecked"]
    ])
    expect(probes.flatMap(found).filter(({ level }) => level === "error")).toEqual([])
    for (const { revisions, served } of probes)
      expect([revisions.length, served.events?.length]).toEqual([5, 1])
  })
})
