import { Effect, Predicate } from "effect"
import { streams } from "../../generate/features/streams.ts"
import { tasks } from "../../generate/features/tasks.ts"
import { parseName, toolsetNames } from "../../generate/items/names.ts"
import { stubTool } from "../../generate/items/stubTool.ts"
import type { GivenSchema } from "../../generate/items/toolSchemas.ts"
import { readDocument } from "../../schema/document.ts"
import { parseSpecs } from "../../schema/spec.ts"
import { UserError } from "../../UserError.ts"
import type { ToolFlags } from "./command.ts"
import { addItem } from "../shared/addItem.ts"
import { findServices } from "../../change/findServices.ts"
import { conflict, parseScopes, unlessBlank } from "../shared/itemFlags.ts"
import { withAnswers } from "../shared/itemQuestions.ts"

const readSchema = Effect.fnUntraced(function* (
  [specFlag, specs]: readonly [string, ReadonlyArray<string>],
  [fileFlag, file]: readonly [string, string | undefined]
) {
  if (file === undefined)
    return { schema: yield* parseSpecs(specs, specFlag) } satisfies GivenSchema
  if (specs.length > 0) return yield* conflict(specFlag, fileFlag)
  const schema = yield* readDocument(file)
  if (Predicate.isObject(schema)) return { schema, file } satisfies GivenSchema
  return yield* new UserError({
    message: `Cannot use ${file}: it holds no JSON Schema.`,
    fix: 'A schema starts like this: { "type": "object", "properties": { ... } }'
  })
})

const parseToolsets = (values: ReadonlyArray<string>) => {
  const given = values.flatMap((value) => value.split(","))
  const invalid = given.find((text) => toolsetNames([text]).length === 0)
  if (invalid === undefined) return Effect.succeed(toolsetNames(given))
  return Effect.fail(
    new UserError({
      message: `${JSON.stringify(invalid)} is not the name of a toolset.`,
      fix: "Use letters, digits and hyphens, such as billing."
    })
  )
}

export const run = Effect.fnUntraced(function* (given: ToolFlags) {
  const flags = yield* withAnswers("tool", given)
  if (flags.readOnly && flags.destructive) return yield* conflict("--read-only", "--destructive")
  if (flags.nonDestructive && flags.destructive)
    return yield* conflict("--non-destructive", "--destructive")
  if (flags.task && flags.stream) return yield* conflict("--task", "--stream")
  const hasResult = flags.returns.length > 0 || flags.outputSchema !== undefined
  const options = {
    name: yield* parseName("tool", flags.name),
    description: unlessBlank(flags.description),
    title: unlessBlank(flags.title),
    input: yield* readSchema(["--param", flags.param], ["--input-schema", flags.inputSchema]),
    output: hasResult
      ? yield* readSchema(["--returns", flags.returns], ["--output-schema", flags.outputSchema])
      : undefined,
    hints: {
      readOnly: flags.readOnly || undefined,
      destructive: flags.nonDestructive ? false : flags.destructive || undefined,
      openWorld: flags.closedWorld ? false : undefined,
      idempotent: flags.idempotent || undefined
    },
    scopes: yield* parseScopes(flags.scope),
    toolsets: yield* parseToolsets(flags.toolset),
    isTask: flags.task,
    isStream: flags.stream
  }
  const features = flags.task ? [tasks] : flags.stream ? [streams] : []
  return yield* addItem(
    flags,
    Effect.fnUntraced(function* ({ root }) {
      const services = yield* findServices(root, flags.service)
      return { ...(yield* stubTool({ ...options, services })), features }
    })
  )
})
