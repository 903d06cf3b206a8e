import { expect, it } from "vitest"
import { cli, makeProject, readText, readTree, succeed } from "../support/cli.ts"

const run = (cwd: string, ...args: Array<string>) => cli([...args, "--no-verify"], { cwd })

it("brings the feature, without its example", async () => {
  const root = await makeProject()
  const { stdout } = await succeed(cli(["add-event", "order.placed"], { cwd: root }))

  expect(stdout).toContain("serves the event order.placed")
  expect(readText(root, "src/events/index.ts")).not.toContain("timerElapsed")
})

it("leaves the feature's example out for a tool of the same name", async () => {
  const root = await makeProject()
  await succeed(run(root, "add-tool", "start_timer"))
  const before = readTree(root)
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
