/** What to allow for when another program, such as npx, starts the server. */
import { _parse } from "cross-spawn"
import { Effect } from "effect"
import { parse } from "node:path"
import { McpTestError } from "../kit/testing/JsonRpcPeer.ts"
import type { Command } from "../kit/testing/McpProcess.ts"
import type { Target } from "./Target.ts"

/** The program that downloads the server before it starts it, if the command is one. */
export const runnerOf = ({ args = [], command }: Command): string | undefined =>
  /^(npx|npm exec|pnpx|pnpm dlx|yarn dlx|bunx|bun x|uvx|pipx run) /.exec(
    [parse(command).name, ...args].join(" ")
  )?.[1]

/**
 * In milliseconds.
 * A runner that is killed during its download leaves a broken cache, so it gets longer.
 */
export const defaultTimeout = (target: Target | undefined): number =>
  target?.transport === "stdio" && runnerOf(target.command) ? 120_000 : 10_000

/**
 * On Windows, npx and every command that npm installs is a batch file, which only `cmd` can start.
 * The official client finds and quotes those with cross-spawn, so a command is read here as it is
 * there.
 */
export const launchable = (command: Command): Effect.Effect<Command, McpTestError> =>
  Effect.try({
    try: () => {
      const place = { cwd: command.cwd, env: { ...process.env, ...command.env } }
      const { file, options, ...parsed } = _parse(command.command, command.args ?? [], place)
      if (file === undefined) return command
      // The last argument is the script in quotes, and Node's `shell` adds those itself.
      return options.windowsVerbatimArguments
        ? { ...command, command: parsed.args.at(-1)?.slice(1, -1) ?? "", args: [], shell: true }
        : { ...command, command: parsed.command, args: parsed.args }
    },
    catch: (error) =>
      new McpTestError({
        reason: "ServerStopped",
        message: `Could not start ${command.command}: ${error}`
      })
  })
