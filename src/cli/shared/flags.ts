import { Context, Option } from "effect"
import { Argument, Flag } from "effect/cli"

/** A switch that is off unless given, with no `--no-` form. */
export const toggle = (name: string, description: string): Flag.Flag<boolean> =>
  Flag.Boolean(name).pipe(
    Flag.withoutNegation,
    Flag.withDescription(description),
    Flag.withDefault(false)
  )

/** A flag that gives `undefined` when it is left out. */
export const optional = <A>(flag: Flag.Flag<A>): Flag.Flag<A | undefined> =>
  flag.pipe(Flag.optional, Flag.map(Option.getOrUndefined))

/** A whole number within bounds that may be left out. */
export const whole = (
  name: string,
  description: string,
  min: number,
  max: number
): Flag.Flag<number | undefined> =>
  Flag.Int(name).pipe(
    Flag.filter(
      (value) => value >= min && value <= max,
      () => `a number from ${min} to ${max}`
    ),
    Flag.withDescription(description),
    optional
  )

export const port = (name: string, description: string): Flag.Flag<number | undefined> =>
  whole(name, description, 1, 65_535)

/** A text that may be left out. */
export const text = (name: string, description: string): Flag.Flag<string | undefined> =>
  Flag.String(name).pipe(Flag.withDescription(description), optional)

/** A text that may be given many times. */
export const texts = (name: string, description: string): Flag.Flag<ReadonlyArray<string>> =>
  Flag.String(name).pipe(Flag.withDescription(description), Flag.atLeast(0))

/** A word that may be left out. */
export const optionalWord = (
  name: string,
  description: string
): Argument.Argument<string | undefined> =>
  Argument.String(name).pipe(
    Argument.withDescription(description),
    Argument.optional,
    Argument.map(Option.getOrUndefined)
  )

export const json = toggle("json", "Print one JSON result on stdout")
export const dryRun = toggle("dry-run", "Show the changes and write nothing")
const noVerify = toggle("no-verify", "Do not type-check, build and start the server afterwards")

/** The flags of every command that changes a project. */
export const changeFlags = { dryRun, noVerify, json }

export interface ChangeFlags {
  readonly dryRun: boolean
  readonly noVerify: boolean
  readonly json: boolean
}

/** The words after `--`, which `effect/cli` would mix with the other arguments. */
export const TrailingArguments = Context.Reference<ReadonlyArray<string>>(
  "create-effect-mcp/TrailingArguments",
  {
    defaultValue: () => []
  }
)

/** One of a few words, in any letter case, that may be left out. */
export const choice = <const Word extends string>(
  name: string,
  words: ReadonlyArray<Word>,
  description: string
): Flag.Flag<Word | undefined> =>
  Flag.String(name).pipe(
    Flag.withMetavar(words.join("|")),
    Flag.filterMap(
      (typed) => Option.fromUndefinedOr(words.find((word) => word === typed.trim().toLowerCase())),
      () => `one of ${words.join(", ")}`
    ),
    Flag.withDescription(description),
    optional
  )
