import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { execFileSync } from "node:child_process"
import { McpToolkit, Server, ToolRefusal } from "#kit"
import { CliHarness } from "#kit/cli/testing"
import { server } from "../src/server.ts"

// A tool of this test's own, so that it holds whichever tools the server has.
// To test yours, pass `server` in place of `example`.
const Greet = Tool.make("greet", {
  parameters: Schema.Struct({ firstName: Schema.String }),
  success: Schema.Struct({ greeting: Schema.String }),
  failure: ToolRefusal
})
const greet = McpToolkit.handler(Greet, ({ firstName }) =>
  firstName === ""
    ? Effect.fail(ToolRefusal.refuse("The name is empty.", { hint: "Give one." }))
    : Effect.succeed({ greeting: `Hello, ${firstName}!` })
)
const example = Server.make({ ...server, tools: { greet } })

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
