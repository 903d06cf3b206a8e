import { rmSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { cli, makeProject, readText, succeed, writeText } from "../support/cli.ts"

const TOOL = "src/tools/current-time.ts"

const verify = async (root: string, ...flags: Array<string>) => {
  const { exitCode, stdout } = await cli(["verify", root, "--json", "--timeout", "30", ...flags], {
    cwd: dirname(root)
  })
  const report = JSON.parse(stdout)
  // Any server may start slowly on a busy machine.
  const ids = report.findings
    .map(({ id }: { id: string }) => id)
    .filter((id: string) => id !== "startup-slow")
  return { exitCode, ids, report }
}

const change = (root: string, path: string, from: string, to: string) => {
  expect(readText(root, path)).toContain(from)
  writeText(root, path, readText(root, path).replaceAll(from, to))
}

it.concurrent.for(["starter", "empty"])("finds nothing in a fresh %s project", async (template) => {
  const { exitCode, ids, report } = await verify(await makeProject("--template", template))
  expect([exitCode, ids]).toEqual([0, []])
  expect(report.servers[0].revisions).toHaveLength(5)
})

it.concurrent("fails on a renamed tool, a type error and a failed build", async () => {
  const root = await makeProject()
  const flags = ["--snapshot", "snapshot.json", "--junit", "junit.xml"]
  expect((await verify(root, ...flags)).report.snapshot).toBe("recorded")

  change(root, TOOL, '"current_time"', '"time_now"')
  const renamed = await verify(root, ...flags)
  expect([renamed.exitCode, renamed.ids]).toEqual([1, ["snapshot-breaking", "snapshot-compatible"]])

  writeText(root, "src/wrong.ts", "export const wrong: number = true\n")
  const mistyped = await verify(root, ...flags)
  expect([mistyped.exitCode, mistyped.ids]).toEqual([1, ["type-check-failed"]])
  expect(readText(dirname(root), "junit.xml")).toContain("src/wrong.ts")

  rmSync(join(root, TOOL))
  expect((await verify(root)).ids).toContain("build-failed")
})

it.concurrent("call rebuilds the project only when it has changed", async () => {
  const root = await makeProject()
  const call = (tool: string) =>
    succeed(cli(["call", tool, "timeZone=Asia/Tokyo"], { cwd: join(root, "src") }))
  expect((await call("current_time")).stderr).toBe("Building.")
  const again = await call("current_time")
  expect([again.stderr, JSON.parse(again.stdout).timeZone]).toEqual(["", "Asia/Tokyo"])
  change(root, TOOL, '"current_time"', '"time_now"')
  expect((await call("time_now")).stderr).toBe("Building.")
})

it.concurrent("probes both transports of a project with the http feature", async () => {
  const { exitCode, ids, report } = await verify(await makeProject("--with", "http"))
  expect([exitCode, ids]).toEqual([0, []])
  expect(report.servers).toMatchObject([
    { transport: "stdio" },
    {
      transport: "http",
      checks: expect.arrayContaining(["authentication", "foreign origin"]),
      revisions: { length: 5 }
    }
  ])
})
