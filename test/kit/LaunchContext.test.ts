import { expect, it } from "vitest"
import { LaunchContext } from "#kit"

it.each([
  [["/arg"], { A: "/a" }, "/arg"],
  [["  ", "${workspaceFolder}"], { A: "/a" }, "/a"],
  [[], { A: "${CLAUDE_PROJECT_DIR}/x", B: " /b " }, "/b"],
  [[], {}, "/cwd"]
])("picks the first usable of %j and %j", (argv, env, expected) => {
  expect(LaunchContext.projectDir({ argv, env, keys: ["A", "B"], cwd: "/cwd" })).toBe(expected)
})
