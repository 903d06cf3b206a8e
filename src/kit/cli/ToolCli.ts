import {
  Cause,
  Console,
  Context,
  Effect,
  identity,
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
import { CliConfig, CliError, CliOutput, Command, Flag, GlobalFlag } from "effect/cli"
import { parseJson } from "../internal/json.ts"
import { Deferral, elementOf } from "../internal/seams.ts"
import { settingFault } from "../internal/settings.ts"
import * as McpProgress from "../McpProgress.ts"
import type { Caller } from "../Policy.ts"
import type * as Server from "../Server.ts"
import * as Surface from "../Surface.ts"
import { CallError, InvalidArguments } from "../surface/CallError.ts"
import * as SurfaceCall from "../surface/SurfaceCall.ts"
import { truncate } from "../ToolFailure.ts"
import { commandName, spellings } from "./names.ts"
import { RemoteFault, type Runner } from "./Runner.ts"
import * as ToolFlags from "./ToolFlags.ts"

const MAX_SUMMARY_LENGTH = 100

const argsFlag = Flag.String("args").pipe(
  Flag.withMetavar("json"),
  Flag.withDescription(
    "Arguments as a JSON object, or - to read them from stdin. Other flags win."
  ),
  Flag.optional
)

/** For help only: `start` takes it off the front, since a tool may have a flag of this name. */
const urlFlag = Flag.String("url").pipe(
  Flag.withDescription(
    "Call the server at this URL, with the token in MCP_AUTH_TOKEN. Put it before the command."
  ),
  Flag.optional
)

const readArgs = Effect.fnUntraced(function* (value: string) {
  const { stdin } = yield* Stdio.Stdio
  const text = value === "-" ? yield* Stream.mkString(Stream.decodeText(stdin)) : value
  const message = `--args takes a JSON object, such as '{"key":"value"}', or - to read one from stdin.`
  const object = Option.filter(parseJson(text.trim()), Predicate.isObject)
  return yield* Effect.fromOption(object, () => new InvalidArguments({ message }))
})

const printLines = <E, R>(lines: Stream.Stream<string, E, R>) =>
  Stdio.Stdio.use((stdio) =>
    Stream.run(
      Stream.map(lines, (line) => `${line}\n`),
      stdio.stdout()
    )
  )

const print = (text: string) => printLines(Stream.succeed(text))

/** A task takes long, so its progress is shown, on stderr. */
const printProgress = ({ message = "", progress, total }: McpProgress.Progress) =>
  Console.error(`[${progress}${total === undefined ? "" : `/${total}`}] ${message}`.trimEnd())

/** Runs a tool here. */
const local = (services: Layer.Layer<never, unknown>): Runner => ({
  run: (call, input) => Effect.provide(call.run(input), services),
  stream: (call, input) => Stream.provide(SurfaceCall.stream(call, input), services)
})

const toCommand = (
  runner: Runner,
  call: SurfaceCall.SurfaceCall,
  name: string,
  console: Console.Console
) => {
  const { tool } = call
  const description =
    Tool.getDescription(tool) ?? Context.getOrElse(tool.annotations, Tool.Title, () => "")
  return Command.make(
    name,
    { flags: ToolFlags.make(call.inputSchema), args: argsFlag },
    Effect.fnUntraced(function* ({ args, flags }) {
      const json = yield* readArgs(Option.getOrElse(args, () => "{}"))
      const input = { ...json, ...Record.getSomes(flags) }
      const lines = elementOf(tool)
        ? Stream.map(runner.stream(call, input), (element) => JSON.stringify(element))
        : Stream.map(Stream.fromEffect(runner.run(call, input)), (result) =>
            JSON.stringify(result ?? null, null, 2)
          )
      yield* printLines(lines).pipe(
        Context.get(tool.annotations, Deferral) ? McpProgress.listen(printProgress) : identity,
        Effect.provideService(Console.Console, console)
      )
    })
  ).pipe(
    Command.withDescription(description),
    Command.withShortDescription(truncate(description.split("\n", 1)[0] ?? "", MAX_SUMMARY_LENGTH))
  )
}

/** A wrong flag gets its message, and not the whole help on stdout. */
const presenter: CliOutput.Presenter = {
  present: (event) =>
    event._tag === "InvalidInvocation"
      ? Console.error(
          [
            ...event.errors.map(({ message }) => message),
            `See: ${event.commandPath.join(" ")} --help`
          ].join("\n")
        )
      : CliOutput.defaultPresenter.present(event)
}

/** Whether it may take the services to know which tools there are. */
const mayHide = ({ extensions, tools }: Server.Server): boolean =>
  Object.values(tools).some(({ visible }) => visible) ||
  Object.values(extensions).some(({ layer }) => layer)

const dispatch = Effect.fnUntraced(function* (
  server: Server.Server,
  words: ReadonlyArray<string>,
  runner: Runner
) {
  const console = yield* Console.Console
  const calls = yield* SurfaceCall.visible(yield* SurfaceCall.forTools(server, "cli"), "cli")
  const names = spellings(calls.map(({ tool }) => tool.name))
  const spell = (name: string): string => names.get(name) ?? name
  const root = Command.make(commandName(server.name), { url: urlFlag }).pipe(
    Command.withDescription(server.description ?? ""),
    Command.withSubcommands(
      calls.map((call) => toCommand(runner, call, spell(call.tool.name), console))
    )
  )
  const spelled = words.map((word, index) => (index === 0 ? spell(word) : word))
  const called = calls.find(({ tool }) => spell(tool.name) === spelled[0])
  // After another flag it would be ignored, and the tool would run here.
  const commandAt = spelled.findIndex((word) => calls.some(({ tool }) => spell(tool.name) === word))
  if (words.slice(0, Math.max(commandAt, 0)).some((word) => /^--url(=|$)/.test(word))) {
    return yield* new RemoteFault({
      message: "To call a server, put --url URL first, before the command."
    })
  }
  // Effect shows help and completions on the console, which leads to stderr here.
  // A tool keeps that one.
  const shown: Array<string> = []
  yield* Command.runWith(root, { version: server.version })(
    called ? ToolFlags.joinValues(spelled, called.inputSchema) : spelled
  ).pipe(
    Effect.provideService(Console.Console, { ...console, log: (text: string) => shown.push(text) }),
    Effect.ensuring(Effect.suspend(() => Effect.orDie(Effect.forEach(shown, print))))
  )
})

/** The server decides who sees what, so nothing of it starts here. */
const startRemote = Effect.fnUntraced(function* (
  server: Server.Server,
  url: string | undefined,
  words: ReadonlyArray<string>
) {
  const { connect } = yield* Effect.promise(() => import("./remote.ts"))
  const tools = Record.map(server.tools, ({ handle, tool }) => ({ handle, tool }))
  yield* dispatch({ ...server, tools }, words, yield* connect(url))
}, Effect.scoped)

/** Where they can, the services start with the call, so that help needs none of their settings. */
const start = (
  server: Server.Server,
  words: ReadonlyArray<string>
): Effect.Effect<void, unknown, Caller | Command.Environment> => {
  const [first = "", ...rest] = words
  if (first === "--url") return startRemote(server, rest[0], rest.slice(1))
  if (first.startsWith("--url=")) return startRemote(server, first.slice("--url=".length), rest)
  const whole = Surface.layerStandalone(server)
  if (!mayHide(server)) {
    const bare = Surface.layerStandalone({ ...server, services: {}, extensions: {} })
    return Effect.provide(dispatch(server, words, local(whole)), bare)
  }
  return first === "--version"
    ? dispatch({ ...server, tools: {} }, words, local(Layer.empty))
    : Effect.provide(dispatch(server, words, local(Layer.empty)), whole)
}

const fail = (text: string) => Effect.as(Console.error(text), 1)

const exitCodeOf = (cause: Cause.Cause<unknown>): Effect.Effect<number> => {
  if (Cause.hasInterruptsOnly(cause)) return Effect.interrupt
  const error = Cause.squash(cause)
  if (CliError.isCliError(error) && error._tag === "ShowHelp") {
    return Effect.succeed(error.errors.length > 0 ? 1 : 0)
  }
  if (error instanceof RemoteFault) return fail(error.message)
  if (!Schema.is(CallError)(error)) {
    return fail(
      settingFault(cause) ?? `The command could not run: ${Cause.prettyErrors(cause).join("\n")}`
    )
  }
  if (error._tag === "ToolFailed" && error.fields) {
    return fail(`${error.message}\n${JSON.stringify(error.fields)}`)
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
  start(server, words).pipe(
    Effect.as(0),
    Effect.catchCause(exitCodeOf),
    Effect.provide([
      CliOutput.layerPresenter(presenter),
      CliOutput.layer(CliOutput.defaultFormatter({ colors: false })),
      CliConfig.layer({
        builtIns: [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions, GlobalFlag.LogLevel]
      })
    ]),
    // Logs share stderr with the failure, and a defect's may hold secrets, so
    // they must be asked for.
    Effect.provideService(References.MinimumLogLevel, "None"),
    Effect.provideService(References.LogToStderr, true)
  )
