import { type Cause, Context, Effect, Layer, Predicate, type Schema } from "effect"
import { McpSchema, McpServer, Tool } from "effect/ai"
import * as Access from "./internal/Access.ts"
import { type Icon, withIcons } from "./internal/clientHints.ts"
import { refuseRepeats } from "./internal/effectCore.ts"
import { list, members, type Node, record } from "./internal/json.ts"
import { type Complete, completions, scrubFailures } from "./internal/mcpAccess.ts"
import * as StrictInput from "./internal/StrictInput.ts"
import type * as Policy from "./Policy.ts"
import { fromText } from "./ToolInputSchema.ts"
import * as ToolJsonSchema from "./ToolJsonSchema.ts"

/** A string is one message from the user. */
export type Content = string | ReadonlyArray<McpSchema.PromptMessage>

interface Description {
  readonly name: string
  readonly title?: string
  readonly description?: string
  readonly icons?: ReadonlyArray<Icon>
}

/** A prompt, as `make` returns it. `R` is the services that it uses. */
export interface McpPrompt<R = unknown> extends Description, Policy.Rules {
  readonly parameters?: Schema.Constraint
  readonly completion?: Readonly<Partial<Record<string, Complete<R>>>>
  readonly content: (parameters: never) => Effect.Effect<Content, unknown, R>
}

/**
 * Declares a prompt. Export it from `src/prompts/index.ts` to serve it. Its `parameters` are a
 * struct, as for a tool. Clients send each of them as a string, and `content` gets them decoded.
 *
 * @example
 * export const summarize = McpPrompt.make({
 *   name: "summarize",
 *   description: "Summarize a topic",
 *   parameters: Schema.Struct({ topic: Schema.String }),
 *   content: ({ topic }) => Effect.succeed(`Summarize what is known about ${topic}.`)
 * })
 */
export const make = <
  S extends Schema.Constraint = Tool.EmptyParams,
  Completed extends keyof S["Type"] & string = never,
  R = never,
  RC = never,
  RVisible = never,
  RAuthorize = never
>(
  prompt: Description &
    Policy.Rules<S["Type"], RVisible, RAuthorize> & {
      readonly parameters?: S
      readonly completion?: { readonly [K in Completed]: Complete<RC> }
      readonly content: (parameters: S["Type"]) => Effect.Effect<Content, unknown, R>
    }
): McpPrompt<R | RC | RAuthorize | Policy.BeforeHook<RVisible> | S["DecodingServices"]> => prompt

/** Types each argument by its schema. Forms send "" for a field that was left empty. */
const fromStrings = (args: Readonly<Record<string, string>>, jsonSchema: Node): Node =>
  Object.fromEntries(
    Object.entries(args).flatMap(([key, text]) => {
      const properties = record(jsonSchema["properties"])
      if (!Object.hasOwn(properties, key)) return [[key, text]]
      if (text === "" && !list(jsonSchema["required"]).includes(key)) return []
      return [[key, fromText(text, members(properties[key], jsonSchema))]]
    })
  )

const describeArguments = (jsonSchema: Node): Array<McpSchema.PromptArgument> =>
  Object.entries(record(jsonSchema["properties"])).map(([name, schema]) => ({
    name,
    description: [record(schema), ...members(schema, jsonSchema)]
      .map((node) => node["description"])
      .find(Predicate.isString),
    required: list(jsonSchema["required"]).includes(name)
  }))

const toResult = (content: Content, { description }: Description) =>
  new McpSchema.GetPromptResult({
    description,
    messages: Predicate.isString(content)
      ? [{ role: "user", content: { type: "text", text: content } }]
      : content
  })

/** Registers a prompt index. */
export const layer = (
  index: Readonly<Record<string, McpPrompt>>
): Layer.Layer<never, Cause.IllegalArgumentError, McpServer.McpServer> =>
  Layer.effectDiscard(
    Effect.gen(function* () {
      const server = yield* McpServer.McpServer
      const services = yield* Effect.context<never>()
      const access = yield* Access.current
      const prompts = Object.values(index)
      yield* refuseRepeats(
        "prompt",
        prompts.map((prompt) => prompt.name)
      )

      for (const prompt of prompts) {
        const parameters = prompt.parameters ?? Tool.EmptyParams
        const jsonSchema = ToolJsonSchema.fromSchema(parameters, { strict: true })
        const decodeJson = StrictInput.decoder(parameters, jsonSchema, { strict: true })
        const decode = (strings: Readonly<Record<string, string>>) =>
          decodeJson(fromStrings(strings, jsonSchema))
        const args = describeArguments(jsonSchema)
        const { completion, name } = prompt
        const item: Access.Item = { ...prompt, kind: "prompt" }
        const _meta = Access.scopesMeta(item, access.scopesOf(item))
        const get = (input: Readonly<Record<string, string>>) =>
          access
            .guard(item, { action: "call", input }, () =>
              decode(input).pipe(
                Effect.tap((decoded) => Access.authorize(item, decoded)),
                Effect.flatMap((decoded) => prompt.content(decoded as never)),
                Effect.map((content) => toResult(content, prompt))
              )
            )
            .pipe(
              Effect.catchIf((error) => error instanceof McpSchema.InputRequired, Effect.succeed)
            )
        const names = args.map((argument) => argument.name)
        access.registered.set(`prompt ${name}`, item)
        yield* server.addPrompt({
          prompt: new McpSchema.Prompt({
            ...withIcons(prompt),
            arguments: args,
            ...(_meta && { _meta })
          }),
          annotations: Context.empty(),
          services,
          completions: completions(access, { item, target: name, names, completion, decode }),
          handle: (strings) => scrubFailures(get(strings), "prompts/get", name)
        })
      }
    })
  )
