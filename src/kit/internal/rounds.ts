/**
 * From protocol version 2026-07-28, a request ends with its questions and is then repeated. This
 * carries its answers and state from one round to the next. They travel with the client, encrypted,
 * open only for the same caller and the same request, and expire.
 */
import { Clock, Context, Effect, Option, Record, Result, type Schema } from "effect"
import { McpSchema } from "effect/ai"
// Not from "effect/http": `dev` and the tests of a stdio server would load all of it.
import * as HttpEffect from "effect/http/HttpEffect"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Base64Url from "effect/encoding/Base64Url"
import { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as Hex from "effect/encoding/Hex"
import { Caller } from "../Policy.ts"
import { ToolRefusal } from "../ToolFailure.ts"
import type { Handler } from "./effectCore.ts"
import { type Node, record } from "./json.ts"
import { Serverless, TASK_STATE_PREFIX } from "./seams.ts"
import { InvalidSetting, setting } from "./settings.ts"

export const MISSING_CAPABILITY_CODE = -32021

/** Capabilities in the form in which a client declares them. */
export type Capabilities = Readonly<Record<string, Schema.JsonObject>>

/** The client cannot be asked. To a handler that does not look closer, it is a `ToolRefusal`. */
export class Unsupported extends ToolRefusal {
  declare readonly required: Capabilities

  static because(reason: string, required: Capabilities): Unsupported {
    const hint = "Tell the user; trying again will not help."
    const { message, remediation } = ToolRefusal.refuse(reason, { hint })
    return Object.assign(new Unsupported({ message, remediation }), { required })
  }

  /** The error names every capability that is missing, and the message the first. */
  and({ required: more }: Unsupported): Unsupported {
    const required = Record.union(this.required, more, (a, b) => ({ ...a, ...b }))
    return Object.assign(this, { required })
  }

  toProtocolError(): McpSchema.McpErrorBase {
    const { message, required: requiredCapabilities } = this
    const code = MISSING_CAPABILITY_CODE
    return new McpSchema.McpErrorBase({ code, message, data: { requiredCapabilities } })
  }
}

/** From this revision on there are no sessions: a request ends with its questions, and is repeated. */
export const goesInRounds = (request: { readonly protocolVersion: string }): boolean =>
  request.protocolVersion >= "2026-07-28"

/** Effect lets no resource ask, so its questions leave as an error with this code. No client sees it. */
export const RESOURCE_ASKS_CODE = -32091

/** Under this key, an answer has the digest of the question that it was given to. */
export const ANSWERED = "kit/question"

export const digestOf = (value: unknown): Effect.Effect<string> =>
  Effect.promise(async () => {
    const text = new TextEncoder().encode(toCanonicalJson(value))
    return Hex.encode(new Uint8Array(await crypto.subtle.digest("SHA-256", text), 0, 16))
  })

/** The order of keys means nothing in JSON, and a client or a decoder may change it. */
const toCanonicalJson = (value: unknown): string =>
  JSON.stringify(value, (_, inner: unknown) =>
    typeof inner === "object" && inner !== null && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner
  )

export interface State {
  readonly expiresAt: number
  /** The digest of each open question. */
  readonly asked: Readonly<Record<string, string>>
  readonly answers: Readonly<Record<string, McpSchema.McpInputResponse>>
  /** What the handler itself keeps. */
  readonly own?: string | undefined
}

const SECRET = "MCP_STATE_SECRET"
const TTL = "MCP_STATE_TTL"
const MIN_SECRET_LENGTH = 32
const IV_BYTES = 12

/** The first secret seals, and all of them open. */
const loadSettings = Effect.gen(function* () {
  const secrets = (yield* setting(SECRET)).split(",").flatMap((secret) => secret.trim() || [])
  if (secrets.some(({ length }) => length < MIN_SECRET_LENGTH)) {
    const why = `each secret in it needs at least ${MIN_SECRET_LENGTH} random characters.`
    return yield* InvalidSetting.of(SECRET, why)
  }
  const seconds = (yield* setting(TTL)) || "1800"
  if (!/^[1-9]\d{0,8}$/.test(seconds)) {
    return yield* InvalidSetting.of(TTL, "it must be a whole number of seconds, such as 1800.")
  }
  return { secrets, ttlMillis: Number(seconds) * 1000 }
})

/**
 * Without a secret, the answers alone are sealed with this, which every replica knows. Whoever
 * forges them gains nothing, since they could have given those answers in the first place.
 */
const NO_SECRET = ""

const needsSecret = ({ own }: Pick<State, "own">): boolean =>
  own !== undefined && !own.startsWith(TASK_STATE_PREFIX)

const NOT_SHARED = `Set ${SECRET} to the same 32 or more random characters on every replica.`

const invalid = (why: string) =>
  new McpSchema.InvalidParams({ message: `The requestState ${why}. Send the request without it.` })

const bytesOf = (text: string) => new TextEncoder().encode(text)

const keyOf = async (secret: string) => {
  const material = await crypto.subtle.digest("SHA-256", bytesOf(`requestState ${secret}`))
  return crypto.subtle.importKey("raw", material, "AES-GCM", false, ["encrypt", "decrypt"])
}

const cipher = (iv: Uint8Array<ArrayBuffer>, binding: string) => ({
  name: "AES-GCM",
  iv,
  additionalData: bytesOf(binding)
})

/** Seals a JSON value. It opens only with the same secret and the same `binding`. */
export const encrypt = async (secret: string, binding: string, value: unknown): Promise<string> => {
  const iv = crypto.getRandomValues(new Uint8Array(IV_BYTES))
  const plain = bytesOf(JSON.stringify(value))
  const sealed = await crypto.subtle.encrypt(cipher(iv, binding), await keyOf(secret), plain)
  return Base64Url.encode(iv) + Base64Url.encode(new Uint8Array(sealed))
}

export const decrypt = async <A>(secret: string, binding: string, text: string): Promise<A> => {
  const bytes = Result.getOrThrow(Base64Url.decode(text))
  // Base64 has several spellings of the same bytes.
  if (Base64Url.encode(bytes) !== text) throw new Error("The text was changed.")
  const [iv, sealed] = [bytes.slice(0, IV_BYTES), bytes.slice(IV_BYTES)]
  const plain = await crypto.subtle.decrypt(cipher(iv, binding), await keyOf(secret), sealed)
  return JSON.parse(new TextDecoder().decode(plain))
}

const decryptState = async (secret: string, binding: string, text: string): Promise<State> => {
  const state = await decrypt<State>(secret, binding, text)
  if (secret === NO_SECRET && needsSecret(state)) throw new Error("Anyone could forge this.")
  return state
}

/** A secret that every replica has without a setting. The database feature provides it. */
export class SharedSecret extends Context.Service<
  SharedSecret,
  Effect.Effect<string | undefined>
>()("kit/RequestState/SharedSecret") {}

const sharedSecret = Effect.flatMap(
  Effect.serviceOption(SharedSecret),
  Option.getOrElse(() => Effect.undefined)
)

/** `binding` names the caller and the request. */
export class Sealer extends Context.Service<
  Sealer,
  {
    readonly seal: (
      binding: string,
      state: Omit<State, "expiresAt">,
      earlier: State | undefined
    ) => Effect.Effect<string, McpSchema.InternalError>
    readonly open: (binding: string, text: string) => Effect.Effect<State, McpSchema.InvalidParams>
  }
>()("kit/RequestState/Sealer") {}

/** Reads the settings. */
export const makeSealer = Effect.fnUntraced(function* (): Effect.fn.Return<
  Sealer["Service"],
  InvalidSetting
> {
  const { secrets, ttlMillis } = yield* loadSettings
  /** Protects a handler's own state where no secret is set. It lasts as long as this process. */
  let ownSecret: string | undefined

  const secretOfProcess = Effect.gen(function* () {
    if (ownSecret !== undefined) return ownSecret
    if (yield* Serverless) {
      const message = `This server keeps no process between requests, so a handler can remember nothing without a secret. ${NOT_SHARED}`
      yield* Effect.logError(message)
      return yield* new McpSchema.InternalError({ message })
    }
    if (Option.isSome(yield* Effect.serviceOption(HttpServerRequest))) {
      yield* Effect.logWarning(`Only this process can open what a handler remembers. ${NOT_SHARED}`)
    }
    return (ownSecret ??= crypto.randomUUID() + crypto.randomUUID())
  })

  return {
    seal: Effect.fnUntraced(function* (binding, state, earlier) {
      // Later rounds do not extend it, or a client could keep what was remembered for ever.
      const expiresAt = earlier?.expiresAt ?? (yield* Clock.currentTimeMillis) + ttlMillis
      const secret =
        secrets[0] ??
        (needsSecret(state) ? ((yield* sharedSecret) ?? (yield* secretOfProcess)) : NO_SECRET)
      return yield* Effect.promise(() => encrypt(secret, binding, { ...state, expiresAt }))
    }),

    open: Effect.fnUntraced(function* (binding, text) {
      const openWith = (candidates: ReadonlyArray<string | undefined>) =>
        Effect.tryPromise(() =>
          Promise.any(
            candidates.flatMap((it) => (it === undefined ? [] : decryptState(it, binding, text)))
          )
        )
      const refused = "was changed, or belongs to another caller or request"
      const state = yield* secrets.length > 0
        ? Effect.mapError(openWith(secrets), () => invalid(refused))
        : openWith([NO_SECRET, ownSecret]).pipe(
            Effect.catch(() => Effect.flatMap(sharedSecret, (shared) => openWith([shared]))),
            Effect.mapError(() =>
              invalid(`${refused}, or to a process with which this one shares no ${SECRET}`)
            )
          )
      if (state.expiresAt > (yield* Clock.currentTimeMillis)) return state
      return yield* invalid("has expired")
    })
  }
})

export const METHODS_THAT_ASK = ["tools/call", "prompts/get", "resources/read"]

const INPUT_REQUIRED = "input_required"

/** The earlier answers, and those to the open questions. Any other is ignored. */
const answersSoFar = ({ answers, asked }: State, given: State["answers"] = {}) => ({
  ...answers,
  ...Object.fromEntries(
    Object.entries(given).flatMap(([key, answer]) =>
      Object.hasOwn(asked, key) ? [[key, { ...answer, [ANSWERED]: asked[key] }]] : []
    )
  )
})

const onError = (error: unknown): Effect.Effect<Node, unknown> => {
  const { code, data } = record(error)
  if (code === RESOURCE_ASKS_CODE)
    return Effect.succeed({ resultType: INPUT_REQUIRED, ...record(data) })
  if (code !== MISSING_CAPABILITY_CODE) return Effect.fail(error)
  return Effect.withFiber((fiber) => {
    HttpEffect.appendPreResponseHandlerUnsafe(fiber.context, (_, response) =>
      Effect.succeed(HttpServerResponse.setStatus(response, 400))
    )
    return Effect.fail(error)
  })
}

export const inRounds = (sealer: Sealer["Service"], method: string, handler: Handler): Handler => {
  const bindingOf = ({ arguments: args = {}, name, uri }: Node) =>
    Effect.flatMap(Effect.serviceOption(Caller), (caller) =>
      digestOf([
        Option.getOrUndefined(Option.map(caller, Caller.ownerOf)),
        method,
        name ?? uri,
        args
      ])
    )

  const seal = Effect.fnUntraced(function* (params: Node, result: Node, earlier?: State) {
    const asked = yield* Effect.all(Record.map(record(result["inputRequests"]), digestOf))
    const given = record(params["inputResponses"]) as State["answers"]
    const answers = Record.filter(given, (_, key) => !Object.hasOwn(asked, key))
    const state = { asked, answers, own: result["requestState"] as string | undefined }
    return { ...result, requestState: yield* sealer.seal(yield* bindingOf(params), state, earlier) }
  })

  const run = (params: Node, options: unknown, earlier?: State) =>
    Effect.flatMap(Effect.catch(handler(params, options), onError), (result) =>
      result["resultType"] === INPUT_REQUIRED
        ? seal(params, result, earlier)
        : Effect.succeed(result)
    )

  const resume = Effect.fnUntraced(function* (params: Node, options: unknown) {
    const sent = params as Pick<McpSchema.McpRequestContext["Service"], "inputResponses">
    const state = yield* sealer.open(yield* bindingOf(params), String(params["requestState"]))
    const inputResponses = answersSoFar(state, sent.inputResponses)
    return yield* run({ ...params, inputResponses, requestState: state.own }, options, state)
  })

  return (params, options) => (params["requestState"] === undefined ? run : resume)(params, options)
}
