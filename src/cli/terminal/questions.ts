import { Console, type Effect } from "effect"
import { Prompt } from "effect/cli"
import { OFFERED_FEATURES } from "../../generate/feature.ts"
import type { Feature } from "../../generate/features/Feature.ts"
import { commandLine } from "../../project/process/shell.ts"
import { dim } from "./style.ts"

/** Questions need a terminal on both sides, and must never hold up a script. */
export const canAsk = (flags: { readonly json: boolean }): boolean =>
  !flags.json && process.stdin.isTTY === true && process.stdout.isTTY === true && !process.env["CI"]

/** The suggestion is named in the question: Effect's own `default` is text that typing adds to. */
export const askText = (message: string, suggested: string): Prompt.Prompt<string> =>
  Prompt.map(
    Prompt.String({ message: `${message} (${suggested})` }),
    (answer) => answer.trim() || suggested
  )

/** Offers every feature but the named ones. */
export const askFeatures = (except: ReadonlyArray<string> = []): Prompt.Prompt<Array<Feature>> =>
  Prompt.MultiSelect({
    message: "Features to add (space selects, enter continues)",
    // The description is in the title, since Effect shows `description` only on the current row.
    choices: OFFERED_FEATURES.filter(({ name }) => !except.includes(name)).map((feature) => ({
      title: `${feature.name.padEnd(9)} ${feature.description}`,
      value: feature
    })),
    // As many rows as fit, so that a usual terminal shows every feature at once.
    maxPerPage: Math.max((process.stdout.rows || 24) - 4, 5)
  })

/** After questions, shows the command line that gives the same answers. */
export const showRepeatCommand = (words: ReadonlyArray<string>): Effect.Effect<void> =>
  Console.log(
    `\n${dim(`The same without questions: ${commandLine(["create-effect-mcp", ...words])}`)}\n`
  )
