import { Effect } from "effect"
import { Prompt } from "effect/cli"
import { parseName } from "../../generate/items/names.ts"
import { requireUnused } from "../../generate/items/Item.ts"
import type { ItemKind } from "../../project/source/itemKinds.ts"
import { readItems } from "../../project/source/items.ts"
import { openProject } from "../../project/Project.ts"
import { parseSpecs } from "../../schema/spec.ts"
import { UserError } from "../../UserError.ts"
import { canAsk, showRepeatCommand } from "../terminal/questions.ts"

interface Answers {
  readonly name: string
  readonly description?: string | undefined
  readonly param?: ReadonlyArray<string>
}

export const ask = (
  message: string,
  check: (answer: string) => Effect.Effect<unknown, UserError>
): Prompt.Prompt<string> =>
  Prompt.String({
    message,
    validate: (answer) =>
      check(answer).pipe(
        Effect.as(answer),
        Effect.mapError((error) => error.message.split("\n")[0] ?? "")
      )
  })

export const askSpecs = Effect.fnUntraced(function* (subject: string, sample: string) {
  const specs: Array<string> = []
  while (true) {
    const example = specs.length === 0 ? `, such as ${sample}` : ""
    const spec = yield* ask(`${subject}${example} (empty to finish)`, (answer) =>
      answer.trim() === "" ? Effect.void : parseSpecs([...specs, answer], "it")
    )
    if (spec.trim() === "") return specs
    specs.push(spec)
  }
})

/**
 * The flags of an `add-` command.
 * Without a name, a terminal is asked for it and for what else is missing.
 */
export const withAnswers = Effect.fnUntraced(function* <
  Flags extends Omit<Answers, "name"> & {
    readonly name: string | undefined
    readonly json: boolean
    readonly inputSchema?: string | undefined
  }
>(kind: ItemKind, flags: Flags) {
  if (flags.name !== undefined) return { ...flags, name: flags.name }
  const existing = yield* readItems((yield* openProject()).root, kind)
  if (!canAsk(flags)) {
    return yield* new UserError({
      message: `The ${kind} needs a name.`,
      fix: `Give one, as in: create-effect-mcp add-${kind} search_notes`
    })
  }
  const name = yield* ask(`Name of the ${kind}`, (answer) =>
    Effect.flatMap(parseName(kind, answer), ({ camel, snake }) =>
      requireUnused(existing, { kind, name: snake, exportName: camel })
    )
  )
  const asksSpecs = flags.param?.length === 0 && flags.inputSchema === undefined
  const param = asksSpecs ? yield* askSpecs("Parameter", "limit:int=10 Most results") : []
  const asksDescription = "description" in flags && flags.description === undefined
  const description = asksDescription
    ? yield* Prompt.String({ message: "Description, for the model" })
    : ""
  yield* showRepeatCommand([
    `add-${kind}`,
    name,
    ...process.argv.slice(3),
    ...(description === "" ? [] : [`--description=${description}`]),
    ...param.flatMap((spec) => ["--param", spec])
  ])
  return { ...flags, name, ...(asksDescription && { description }), ...(asksSpecs && { param }) }
})
