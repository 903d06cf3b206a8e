import {
  Array as Arr,
  Cause,
  Console,
  Context,
  Effect,
  Layer,
  Option,
  Predicate,
  Record,
  References,
  Schema,
  Stdio,
  Stream
} from "effect"
import { Tool } from "effect/ai"
import { CliConfig, CliError, CliOutput, Command, Flag, GlobalFlag, type HelpDoc } from "effect/cli"
import type { Caller } from "../Caller.ts"
import type * as Server from "../Server.ts"
import * as Surface from "../Surface.ts"
import { CallError, InvalidArguments } from "../surface/CallError.ts"
import * as SurfaceCall from "../surface/SurfaceCall.ts"
import { truncate } from "../ToolFailure.ts"
import { commandName, spellings } from "./names.ts"
import * as ToolFlags from "./ToolFlags.ts"

const MAX_SUMMARY_LENGTH = 100

const argsFlag = Flag.String("args").pipe(
  Flag.withMetavar("json"),
  Flag.withDescription(
    "Arguments as a JSON object, or - to read them from stdin. Other flags win."
  ),
  Flag.optional
)

const parseObject = Schema.decodeUnknownEffect(
  Schema.fromJsonString(Schema.Record(Schema.String, Schema.Unknown))
)

const readArgs = Effect.fnUntraced(function* (value: string) {
  const { stdin } = yield* Stdio.Stdio
  const text = value === "-" ? yield* Stream.mkString(Stream.decodeText(stdin)) : value
  const message = `--args takes a JSON object, such as '{"key":"value"}', or - to read one from stdin.`
  return yield* Effect.mapError(parseObject(text.trim()), () => new InvalidArguments({ message }))
})

const print = (stdio: Stdio.Stdio, text: string) =>
  Effect.orDie(Stream.run(Stream.succeed(`${text}\n`), stdio.stdout()))

const toCommand = (server: Server.Server, call: SurfaceCall.SurfaceCall, name: string) => {
  const { tool } = call
  const description =
    Tool.getDescription(tool) ?? Context.getOrElse(tool.annotations, Tool.Title, () => "")
  const command = Command.make(
    name,
    { flags: ToolFlags.make(call.inputSchema), args: argsFlag },
    Effect.fnUntraced(function* ({ args, flags }) {
      const input = {
        ...(yield* readArgs(Option.getOrElse(args, () => "{}"))),
        ...Record.getSomes(flags)
      }
      // The services start here, so that help needs none of their settings.
      const result = yield* Effect.provide(call.run(input), Surface.layerStandalone(server))
      yield* print(yield* Stdio.Stdio, JSON.stringify(result ?? null, null, 2))
    })
  ).pipe(
    Command.withDescription(description),
    Command.withShortDescription(truncate(description.split("\n", 1)[0] ?? "", MAX_SUMMARY_LENGTH))
  )
  return name === tool.name ? command : Command.withAlias(command, tool.name)
}

const formatter = CliOutput.defaultFormatter({ colors: false })

/** A tool's own name works as a command too, but would double the width of the list. */
const withoutAliases = (doc: HelpDoc.HelpDoc): HelpDoc.HelpDoc => ({
  ...doc,
  subcommands: (doc.subcommands ?? []).map((group) => ({
    ...group,
    commands: Arr.map(group.commands, (command) => ({ ...command, alias: undefined }))
  }))
})

/** Stdout carries a result or help that was asked for, and never part of a failure. */
const presenter = (stdio: Stdio.Stdio): CliOutput.Presenter => ({
  present: (event) => {
    switch (event._tag) {
      case "Help":
        return print(stdio, formatter.formatHelpDoc(withoutAliases(event.helpDoc)))
      case "Version":
        return print(stdio, event.version)
      case "InvalidInvocation":
        return Console.error(
          [
            ...event.errors.map(({ message }) => message),
            `See: ${event.commandPath.join(" ")} --help`
          ].join("\n")
        )
    }
  }
})

const fail = (text: string) => Effect.as(Console.error(text), 1)

const exitCodeOf = (cause: Cause.Cause<unknown>): Effect.Effect<number> => {
  if (Cause.hasInterruptsOnly(cause)) return Effect.interrupt
  const error = Cause.squash(cause)
  if (CliError.isCliError(error) && error._tag === "ShowHelp") {
    return Effect.succeed(error.errors.length > 0 ? 1 : 0)
  }
  if (!Schema.is(CallError)(error)) {
    return fail(`The command could not run: ${Predicate.isError(error) ? error.message : error}`)
  }
  return error._tag === "InternalError"
    ? fail(`${error.message}\nAdd --log-level error to see the cause.`)
    : fail(error.message)
}

/** Runs one command line, and gives its exit code. */
export const run = (
  server: Server.Server,
  words: ReadonlyArray<string>
): Effect.Effect<number, never, Caller | Command.Environment> =>
  Effect.gen(function* () {
    const calls = yield* SurfaceCall.forTools(server, "cli")
    const names = spellings(calls.map(({ tool }) => tool.name))
    const root = Command.make(commandName(server.name)).pipe(
      Command.withDescription(server.description ?? ""),
      Command.withSubcommands(
        calls.map((call) => toCommand(server, call, names.get(call.tool.name) ?? call.tool.name))
      )
    )
    yield* Command.runWith(root, { version: server.version })(words)
    return 0
  }).pipe(
    Effect.catchCause(exitCodeOf),
    Effect.provide([
      Layer.effect(CliOutput.Presenter, Stdio.Stdio.useSync(presenter)),
      CliConfig.layer({
        builtIns: [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions, GlobalFlag.LogLevel]
      })
    ]),
    // Logs share stderr with the failure, and a defect's may hold secrets, so they must be asked for.
    Effect.provideService(References.MinimumLogLevel, "None"),
    Effect.provideService(References.LogToStderr, true)
  )
