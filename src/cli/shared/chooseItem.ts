import { Effect } from "effect"
import { Prompt } from "effect/cli"
import { openProject } from "../../project/Project.ts"
import { ITEM_KIND_NAMES } from "../../project/source/itemKinds.ts"
import { readItems } from "../../project/source/items.ts"
import { UserError } from "../../UserError.ts"
import { canAsk } from "../terminal/questions.ts"

interface Given {
  readonly kind: string | undefined
  readonly name: string | undefined
  readonly json: boolean
}

/** The item that a command line names. In a terminal, a missing one is asked for with `question`. */
export const chooseItem = Effect.fnUntraced(function* (
  given: Given,
  question: string,
  usage: string
) {
  const word = given.kind?.trim().toLowerCase().replace(/s$/, "")
  const kinds = ITEM_KIND_NAMES.filter((kind) => word === undefined || kind === word)
  const [kind] = kinds
  if (kind === undefined) {
    return yield* new UserError({
      message: `${JSON.stringify(given.kind)} is not a kind of item.`,
      fix: usage
    })
  }
  if (given.name !== undefined) return { kind, name: given.name }

  const { root } = yield* openProject()
  const items = (yield* Effect.forEach(kinds, (each) => readItems(root, each))).flat()
  if (!canAsk(given) || items.length === 0)
    return yield* new UserError({ message: "No item was named.", fix: usage })
  return yield* Prompt.AutoComplete({
    message: question,
    choices: items.map((value) => ({ title: `${value.kind} ${value.name}`, value }))
  })
})
