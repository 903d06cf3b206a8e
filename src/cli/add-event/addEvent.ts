import { Effect } from "effect"
import { events } from "../../generate/features/events.ts"
import { eventItem } from "../../generate/items/event.ts"
import { parseName } from "../../generate/items/names.ts"
import { parseSpecs } from "../../schema/spec.ts"
import type { EventFlags } from "./command.ts"
import { addItem } from "../shared/addItem.ts"
import { parseScopes, unlessBlank } from "../shared/itemFlags.ts"
import { withAnswers } from "../shared/itemQuestions.ts"

export const run = Effect.fnUntraced(function* (given: EventFlags) {
  const flags = yield* withAnswers("event", given)
  yield* parseName("event", flags.name)
  const item = eventItem({
    name: flags.name,
    description: unlessBlank(flags.description),
    parameters: yield* parseSpecs(flags.param),
    payload: yield* parseSpecs(flags.payload, "--payload"),
    scopes: yield* parseScopes(flags.scope)
  })
  return yield* addItem(flags, () => Effect.succeed({ ...item, features: [events] }))
})
