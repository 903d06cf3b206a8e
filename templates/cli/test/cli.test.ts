import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { execFileSync } from "node:child_process"
import { CliHarness } from "#kit/cli/testing"
import { server } from "../src/server.ts"
import { example } from "./example.ts"

it.live("prints a result as JSON", () =>
  Effect.gen(function* () {
    const { exitCode, stdout } = yield* CliHarness.run(example, ["greet", "--first-name", "Ada"])

    expect(exitCode).toBe(0)
    expect(JSON.parse(stdout)).toEqual({ greeting: "Hello, Ada!" })
  })
)

it.live("prints a failure on stderr, and exits with 1", () =>
  Effect.gen(function* () {
    const result = yield* CliHarness.run(example, ["greet", "--args", '{"firstName":""}'])

    expect(result).toEqual({ exitCode: 1, stdout: "", stderr: "The name is empty. Give one.\n" })
  })
)

// The `test` script builds first.
it("the built command line starts", () => {
  const stdout = execFileSync(process.execPath, ["dist/cli.js", "--version"], { encoding: "utf8" })

  expect(stdout).toContain(server.version)
})
