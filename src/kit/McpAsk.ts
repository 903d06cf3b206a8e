/**
 * Asks the client something from inside a tool, a prompt or a resource. From protocol version
 * 2026-07-28 the request ends with the question, and the handler runs again from its start once the
 * answer is there. So ask before you change anything.
 */
import { Context, Effect, Option, Predicate, Record, Schema } from "effect"
import { McpSchema } from "effect/ai"
import { NO_WAY_BACK, outsideMcp } from "./internal/effectCore.ts"
import { parseJson, record } from "./internal/json.ts"
import { ANSWERED, type Capabilities, digestOf, Unsupported } from "./internal/rounds.ts"
import { Relay } from "./internal/seams.ts"
import { ToolRefusal, truncate } from "./ToolFailure.ts"
import { formSchema } from "./ToolJsonSchema.ts"

/** What a tool that asks its client declares: `failure: McpAsk.Failure`. */
export const Failure = /* @__PURE__ */ Schema.Union([ToolRefusal, McpSchema.InputRequired])
export type Failure = typeof Failure.Type

/** What every question takes. */
export interface Options {
  /** The question's name in `inputRequests`. By default it is a hash of the question. */
  readonly key?: string | undefined
}

/** The ways to ask: with a form, with a link, the client's model, or for the client's roots. */
export type Way = "form" | "url" | "sampling" | "roots"

const needs: Record<Way, { readonly name: string; readonly required: Capabilities }> = {
  form: { name: "elicitation", required: { elicitation: { form: {} } } },
  url: { name: "URL elicitation", required: { elicitation: { url: {} } } },
  sampling: { name: "sampling", required: { sampling: {} } },
  roots: { name: "roots", required: { roots: {} } }
}

type Request = McpSchema.McpRequestContext["Service"]

const currentRequest = /* @__PURE__ */ Effect.contextWith((context: Context.Context<never>) =>
  Effect.succeed(Context.getOrElse(context, McpSchema.McpRequestContext, () => outsideMcp))
)

/**
 * Whether the client has declared that it can be asked in this way.
 *
 * @example
 * const title = (yield* McpAsk.supports("form")) ? yield* askForTitle : "Untitled"
 */
export const supports = (way: Way): Effect.Effect<boolean> =>
  Effect.map(currentRequest, ({ clientCapabilities }) => {
    if (way === "sampling" || way === "roots") return clientCapabilities[way] !== undefined
    const modes = clientCapabilities.elicitation
    // A client that names no mode has forms.
    return modes !== undefined && (modes[way] !== undefined || (way === "form" && !modes.url))
  })

/**
 * Whether a question failed because this client cannot be asked. Left alone, that failure is
 * error -32021 on 2026-07-28.
 *
 * @example
 * McpAsk.roots().pipe(Effect.catchIf(McpAsk.isUnsupported, () => Effect.succeed([])))
 */
export const isUnsupported = (error: unknown): error is Unsupported => error instanceof Unsupported

/** One run of a handler. */
interface Round {
  readonly usedKeys: Set<string>
  readonly remembered: Map<string, unknown>
}

const rounds = new WeakMap<Request, Round>()

const roundOf = (request: Request): Round => {
  const state = record(Option.getOrUndefined(parseJson(request.requestState ?? "{}")))
  const round = rounds.get(request) ?? {
    usedKeys: new Set(),
    remembered: new Map(Object.entries(state))
  }
  rounds.set(request, round)
  return round
}

/** A key that is used again, as in a loop, gets a number. */
const unusedKey = ({ usedKeys }: Round, name: string): string => {
  let key = name
  for (let count = 2; usedKeys.has(key); count++) key = `${name}.${count}`
  usedKeys.add(key)
  return key
}

/** The kit seals the state on its way out, together with the answers so far. */
const endRound = (
  { remembered }: Round,
  inputRequests: Readonly<Record<string, McpSchema.McpInputRequest>>
) => {
  const requestState =
    remembered.size > 0 ? JSON.stringify(Object.fromEntries(remembered)) : undefined
  return Effect.fail(new McpSchema.InputRequired({ inputRequests, requestState }))
}

/** An answer counts only for the very question that it was given to. */
const answerOrAsk = /* @__PURE__ */ Effect.fnUntraced(function* (
  request: Request,
  question: McpSchema.McpInputRequest,
  name: string | undefined
): Effect.fn.Return<unknown, McpSchema.InputRequired> {
  const round = roundOf(request)
  const digest = yield* digestOf(question)
  const key = unusedKey(round, name ?? digest)
  const answer = Option.getOrUndefined(Record.get(request.inputResponses ?? {}, key))
  if (answer !== undefined && (answer[ANSWERED] ?? digest) === digest) return answer
  return yield* endRound(round, { [key]: question })
})

/** The name that `all` or `remember` gives to the questions inside it. */
const Name = /* @__PURE__ */ Context.Reference<string | undefined>("kit/McpAsk/Name", {
  defaultValue: () => undefined
})

const under = <A, E, R>(name: string, effect: Effect.Effect<A, E, R>) =>
  Effect.updateService(effect, Name, (outer) => (outer ? `${outer}.${name}` : name))

interface Question<Answer> extends Options {
  readonly way: Way
  readonly request: McpSchema.McpInputRequest
  readonly Answer: Schema.Codec<Answer, unknown>
  readonly send: (client: McpSchema.McpReverseClient) => Effect.Effect<Answer, unknown>
}

const toJson = <A>(schema: Schema.Codec<A, unknown>, value: A) =>
  Schema.encodeSync(Schema.toCodecJson(schema))(value) as Schema.JsonObject

const decodeAnswer = <S extends Schema.Constraint>(schema: S, json: unknown) =>
  Effect.mapError(Schema.decodeUnknownEffect(Schema.toCodecJson(schema))(json), ({ message }) =>
    ToolRefusal.refuse(`The client's answer does not fit the question: ${truncate(message)}`, {
      hint: "Try again."
    })
  )

/** A revision with sessions lets the server send a request. A later one has the call repeated. */
const ask = /* @__PURE__ */ Effect.fnUntraced(function* <Answer>(
  question: Question<Answer>
): Effect.fn.Return<Answer, Failure> {
  const { name, required } = needs[question.way]
  if (!(yield* supports(question.way))) {
    const reason = `The server needs ${name}, which the client does not offer.`
    return yield* Unsupported.because(reason, required)
  }
  const session = yield* Effect.serviceOption(McpSchema.McpServerClient)
  if (Option.isSome(session)) {
    return yield* Effect.scoped(Effect.flatMap(session.value.getClient, question.send)).pipe(
      Effect.mapError((error) => {
        const { code, message } = record(record(error)["cause"])
        return code === NO_WAY_BACK
          ? Unsupported.because(String(message), required)
          : ToolRefusal.refuse(`The client refused the ${name} request.`, {
              hint: "Tell the user."
            })
      })
    )
  }
  const key = question.key ?? (yield* Name)
  const relay = yield* Relay
  const answer = yield* relay
    ? relay(question.request, key)
    : answerOrAsk(yield* currentRequest, question.request, key)
  return yield* decodeAnswer(question.Answer, answer)
})

const showForm = (message: string, schema: Schema.Constraint, options?: Options) =>
  Effect.suspend(() => {
    const Params = McpSchema.ElicitRequestFormParams
    const requestedSchema = formSchema(schema)
    const params = Schema.decodeUnknownSync(Params)({ mode: "form", message, requestedSchema })
    return ask({
      key: options?.key,
      way: "form",
      request: { method: "elicitation/create", params: toJson(Params, params) },
      Answer: McpSchema.ElicitResult,
      send: (client) => client.elicit(params)
    })
  })

/**
 * Shows the user a form, and gives `None` if they decline. The schema is a struct of strings,
 * numbers, booleans and choices. The handler may run again, so ask before you change anything.
 *
 * @example
 * const party = yield* McpAsk.elicit("For how many?", Schema.Struct({ guests: Schema.Int }))
 */
export const elicit = /* @__PURE__ */ Effect.fnUntraced(function* <S extends Schema.Constraint>(
  message: string,
  schema: S,
  options?: Options
): Effect.fn.Return<Option.Option<S["Type"]>, Failure, S["DecodingServices"]> {
  const answer = yield* showForm(message, schema, options)
  if (answer.action !== "accept") return Option.none()
  return Option.some(yield* decodeAnswer(schema, answer.content ?? {}))
})

/**
 * Asks the user for a yes, and gives `false` for any other answer. For a client that cannot ask,
 * `fallback` decides. Without one, the request fails.
 *
 * @example
 * if (!(yield* McpAsk.confirm(`Delete ${name}?`, { fallback: false }))) return "Nothing was deleted."
 */
export const confirm = <E = never, R = never>(
  message: string,
  options?: Options & { readonly fallback?: boolean | Effect.Effect<boolean, E, R> | undefined }
): Effect.Effect<boolean, Failure | NoInfer<E>, NoInfer<R>> => {
  // A client may accept a form that has no fields without showing it.
  const Form = Schema.Struct({ confirm: Schema.Boolean.annotate({ title: "Yes, go ahead" }) })
  const asking = Effect.map(
    showForm(message, Form, options),
    (answer) => answer.action === "accept" && answer.content?.["confirm"] === true
  )
  const fallback = options?.fallback
  if (fallback === undefined) return asking
  return Effect.catchIf(asking, isUnsupported, () =>
    Predicate.isBoolean(fallback) ? Effect.succeed(fallback) : fallback
  )
}

/**
 * Asks the user to open a page, for what must not pass through the client, such as a password or a
 * payment. `true` means that they agreed to open it, and not that they have finished there.
 *
 * @example
 * const hasAgreed = yield* McpAsk.elicitUrl("Connect your calendar.", "https://example.com/connect")
 */
export const elicitUrl = /* @__PURE__ */ Effect.fnUntraced(function* (
  message: string,
  url: string | URL,
  options?: Options
): Effect.fn.Return<boolean, Failure> {
  const params = { mode: "url", message, url: new URL(url).href } as const
  const { action } = yield* ask({
    key: options?.key,
    way: "url",
    request: { method: "elicitation/create", params },
    Answer: McpSchema.ElicitResult,
    send: (client) =>
      client.elicit(
        new McpSchema.ElicitRequestURLParams({ ...params, elicitationId: crypto.randomUUID() })
      )
  })
  return action === "accept"
})

type Sampling = typeof McpSchema.CreateMessage.payloadSchema.Type

/**
 * Has the client's model answer a prompt, and gives its text. Protocol version 2026-07-28
 * deprecates sampling: a new server calls a model itself, with Effect's `LanguageModel`.
 */
export const sample = /* @__PURE__ */ Effect.fnUntraced(function* (
  prompt: string,
  options: Options &
    Pick<Sampling, "maxTokens" | "systemPrompt" | "temperature" | "modelPreferences">
): Effect.fn.Return<string, Failure> {
  const { key, ...settings } = options
  const params: Sampling = {
    ...settings,
    messages: [{ role: "user", content: { type: "text", text: prompt } }]
  }
  const { content } = yield* ask({
    key,
    way: "sampling",
    request: {
      method: "sampling/createMessage",
      params: toJson(McpSchema.CreateMessage.payloadSchema, params)
    },
    Answer: McpSchema.CreateMessageResult,
    send: (client) => client.createMessage(params)
  })
  return [content]
    .flat()
    .flatMap((block) => (block.type === "text" ? block.text : []))
    .join("\n")
})

/**
 * The folders that the client works in, as `file:` URIs. Protocol version 2026-07-28 deprecates
 * roots: a new server takes a folder as a parameter or a setting.
 */
export const roots = (options?: Options): Effect.Effect<ReadonlyArray<McpSchema.Root>, Failure> =>
  ask({
    key: options?.key,
    way: "roots",
    request: { method: "roots/list", params: {} },
    Answer: McpSchema.ListRootsResult,
    send: (client) => client.listRoots()
  }).pipe(Effect.map((answer) => answer.roots))

/**
 * Asks several questions at once, each under its key in the record.
 *
 * @example
 * const { party, isSure } = yield* McpAsk.all({
 *   party: McpAsk.elicit("For how many?", Party),
 *   isSure: McpAsk.confirm("Pay the deposit?")
 * })
 */
export const all = <Questions extends Record<string, Effect.Effect<unknown, unknown, unknown>>>(
  questions: Questions
): Effect.Effect<
  { -readonly [Key in keyof Questions]: Effect.Success<Questions[Key]> },
  Effect.Error<Questions[keyof Questions]>,
  Effect.Services<Questions[keyof Questions]>
> => askAll(questions) as never

const askAll = /* @__PURE__ */ Effect.fnUntraced(function* (
  questions: Record<string, Effect.Effect<unknown, unknown, unknown>>
) {
  const open: Array<McpSchema.InputRequired> = []
  const unsupported: Array<Unsupported> = []
  const collect = (error: unknown) => {
    if (error instanceof McpSchema.InputRequired) return Effect.succeed(open.push(error))
    return isUnsupported(error) ? Effect.succeed(unsupported.push(error)) : Effect.fail(error)
  }
  const answers = yield* Effect.all(
    Record.map(questions, (question, name) => Effect.catch(under(name, question), collect)),
    { concurrency: "unbounded" }
  )
  if (unsupported.length > 0) return yield* unsupported.reduce((all, one) => all.and(one))
  if (open.length === 0) return answers
  const requests = open.flatMap(({ inputRequests }) => Object.entries(inputRequests ?? {}))
  return yield* endRound(roundOf(yield* currentRequest), Object.fromEntries(requests))
})

/**
 * Runs `work` once, however often the handler runs again for its questions. The value travels with
 * the client, which can neither read nor change it. Replicas need the same `MCP_STATE_SECRET`
 * or a shared database. In a task, use `McpTask.step`.
 *
 * @example
 * const price = yield* McpAsk.remember("price", Schema.Finite, currentPrice)
 * const isSure = yield* McpAsk.confirm(`Buy it for ${price}?`)
 */
export const remember = /* @__PURE__ */ Effect.fnUntraced(function* <
  S extends Schema.Constraint,
  E,
  R
>(
  name: string,
  schema: S,
  work: Effect.Effect<S["Type"], E, R>
): Effect.fn.Return<S["Type"], E, R | S["DecodingServices"] | S["EncodingServices"]> {
  const codec = Schema.toCodecJson(schema)
  const encoded = Effect.flatMap(under(name, work), (value) =>
    Effect.orDie(Schema.encodeEffect(codec)(value))
  )
  return yield* Effect.orDie(Schema.decodeUnknownEffect(codec)(yield* keepInRound(name, encoded)))
})

const keepInRound = /* @__PURE__ */ Effect.fnUntraced(function* <E, R>(
  name: string,
  work: Effect.Effect<Schema.Json, E, R>
): Effect.fn.Return<unknown, E, R> {
  const request = yield* currentRequest
  // Every call from outside MCP has this one request, and none of them is repeated.
  if (request === outsideMcp) return yield* work
  const round = roundOf(request)
  const outer = yield* Name
  const key = unusedKey(round, JSON.stringify([outer, name]))
  if (!round.remembered.has(key)) {
    // A retry must come to the same key, since the next round may succeed at once.
    const release = Effect.sync(() => round.usedKeys.delete(key))
    round.remembered.set(key, yield* Effect.onError(work, () => release))
  }
  return round.remembered.get(key)
})
