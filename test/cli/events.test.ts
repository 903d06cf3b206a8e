import { expect, it } from "vitest"
import { cli, makeProject, readText, readTree, succeed } from "../support/cli.ts"

const run = (cwd: string, ...args: Array<string>) => cli([...args, "--no-verify"], { cwd })

it("needs the feature, whose example is left out for a tool of the same name", async () => {
  const root = await makeProject()
  await succeed(run(root, "add-tool", "start_timer"))
  const before = readTree(root)
  const { exitCode, stderr } = await run(root, "add-event", "order.placed")
  expect([exitCode, readTree(root)]).toEqual([1, before])
  expect(stderr).toContain("add-feature events")

  await succeed(run(root, "add-feature", "events"))
  expect(readText(root, "src/tools/start-timer.ts")).toBe(before["src/tools/start-timer.ts"])
  expect(readText(root, "src/events/index.ts")).not.toContain("timerElapsed")
})

it("adds an event once, and remove undoes it", async () => {
  const root = await makeProject("--with", "events")
  const before = readTree(root)
  const { stdout } = await succeed(
    run(
      root,
      "add-event",
      "Order.wasPlaced",
      "--param",
      "min:int",
      "--payload",
      "total:number",
      "--json"
    )
  )
  expect(JSON.parse(stdout)).toMatchObject({
    kind: "event",
    name: "order.was_placed",
    notes: [expect.stringContaining("parameter min")]
  })
  expect((await run(root, "add-event", "order-was-placed")).stderr).toContain("already in use")

  await succeed(run(root, "remove", "event", "order.was_placed"))
  expect(readTree(root)).toEqual(before)
})
