import { Console, Effect, Terminal } from "effect"
import { Steps } from "../../Steps.ts"
import { UserError } from "../../UserError.ts"
import { makeSteps } from "../terminal/steps.ts"
import { bold, indent, red } from "../terminal/style.ts"

/** What a command has to say, for people and for programs. */
export interface Report {
  readonly lines: ReadonlyArray<string>
  /** Printed by `--json`, beside `ok` and `steps`. */
  readonly data: Readonly<Record<string, unknown>>
  /** Shown after `lines`; the command exits 1. */
  readonly error?: UserError | undefined
  /** `false` exits 1 where `lines` already say why. */
  readonly ok?: boolean | undefined
}

const formatError = ({ fix, message, output }: UserError): string =>
  [`${red(bold("Error:"))} ${message}`, output && `\n${indent(output.trimEnd())}\n`, fix]
    .filter(Boolean)
    .join("\n")

/** Runs a command's work, shows its steps and its report or failure, and sets the exit code. */
export const report = Effect.fnUntraced(function* <E, R>(
  flags: { readonly json: boolean },
  work: Effect.Effect<Report, E, R>
): Effect.fn.Return<void, Exclude<E, UserError>, R> {
  const steps = makeSteps({ quiet: flags.json })
  const result = yield* work.pipe(
    Effect.provideService(Steps, steps),
    // A question that is left with Ctrl-C keeps the cursor on its last line.
    Effect.tapError((error) => (Terminal.isQuitError(error) ? Console.log("") : Effect.void)),
    Effect.catch((error) =>
      error instanceof UserError
        ? Effect.succeed<Report>({ lines: [], data: {}, error })
        : Effect.fail(error as Exclude<E, UserError>)
    )
  )
  const { data, error, lines } = result
  const ok = error === undefined && result.ok !== false
  if (!ok) process.exitCode = 1

  if (flags.json) {
    const failure = error && { message: error.message, fix: error.fix, output: error.output }
    return yield* Console.log(
      JSON.stringify({ ok, ...data, steps: steps.records, error: failure }, null, 2)
    )
  }
  if (steps.records.length > 0 && (lines.length > 0 || error)) yield* Console.log("")
  if (lines.length > 0) yield* Console.log(lines.join("\n"))
  if (error) yield* Console.error(formatError(error))
})

/** The handler of a command whose code loads only when it runs, so that the others start faster. */
export const reportOnDemand =
  <Flags, E, R>(
    load: () => Promise<{ readonly run: (flags: Flags) => Effect.Effect<Report, E, R> }>
  ) =>
  (flags: Flags & { readonly json: boolean }): Effect.Effect<void, Exclude<E, UserError>, R> =>
    report(
      flags,
      Effect.flatMap(Effect.promise(load), ({ run }) => run(flags))
    )
