/** The client behind the tools of one imported API. */
import { ByteSize, Cache, ConfigProvider, Context, Duration, Effect, Option } from "effect"
import type { McpSchema } from "effect/ai"
import { HttpClient } from "effect/http"
import { Caller } from "../Policy.ts"
import { ToolRefusal } from "../ToolFailure.ts"
import type * as Credential from "./Credential.ts"
import * as Exchange from "./Exchange.ts"
import * as Keyring from "./Keyring.ts"
import { tokenFiles } from "./node/tokenFiles.ts"
import * as Proxy from "./Proxy.ts"
import * as RefreshTokens from "./RefreshTokens.ts"
import * as Refusal from "./Refusal.ts"
import * as Reply from "./Reply.ts"
import * as Request from "./Request.ts"
import { statusLine } from "./statusLine.ts"
import { readVariable } from "./variables.ts"

/** The values of credential variables, by name. */
export type Variables = Readonly<Record<string, string | undefined>>

/** The address, credentials and limits of an API. */
export interface Options {
  /** What errors call the API. */
  readonly name: string
  /** The variable whose value, when set, replaces every server. */
  readonly baseUrlVariable: string
  readonly server?: string
  /** By the name of the security scheme. */
  readonly credentials?: Readonly<Record<string, Credential.Credential>>
  /**
   * Gives each MCP caller credentials of their own. The environment's are then never sent.
   *
   * @example
   * perCaller: (caller) => Effect.map(vault.tokenOf(caller.id), (token) => ({ PETS_TOKEN: token }))
   */
  readonly perCaller?: (caller: Caller["Service"]) => Effect.Effect<Variables, ToolRefusal>
  /** The rule for requests that have none of their own. */
  readonly security?: Credential.Security
  /** For a whole call, with its redirects and retries. */
  readonly timeout: Duration.Input
  /** After decompression. */
  readonly maxReplySize: ByteSize.Input
}

/** What the service of an API provides. */
export interface ApiClient {
  /** Sends one request, and gives the reply as a tool's result. */
  readonly call: (request: Request.Request) => Effect.Effect<McpSchema.CallToolResult, ToolRefusal>
}

// Replacing a short secret, such as "demo", would damage data that only happens to contain it.
const shortestRedactedInData = 8
const maxCachedCallers = 10_000

/** Gives the way to get the keyring for a call. */
const loadKeyrings = Effect.fnUntraced(function* ({ credentials = {}, perCaller }: Options) {
  if (perCaller === undefined) {
    const where = "in the server's environment and restart it"
    return Effect.succeed(yield* Keyring.load(credentials, where))
  }
  // A keyring holds the tokens that it has fetched, so equal values share one.
  const keyrings = yield* Cache.make({
    capacity: maxCachedCallers,
    lookup: (env: Variables) =>
      Keyring.load(credentials, "for their own account, where this server keeps it").pipe(
        Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(env))
      )
  })
  return Effect.serviceOption(Caller).pipe(
    Effect.flatMap(Option.match({ onNone: () => Effect.succeed({}), onSome: perCaller })),
    Effect.flatMap((env) => Cache.get(keyrings, { ...env }))
  )
})

/** Builds the client, and reads its variables. The service file of an imported API calls it. */
export const make = Effect.fnUntraced(function* (
  options: Options
): Effect.fn.Return<ApiClient, never, HttpClient.HttpClient> {
  const { name, baseUrlVariable } = options
  const client = yield* HttpClient.HttpClient
  const services = Context.add(yield* Proxy.load, RefreshTokens.Local, yield* tokenFiles)
  const getKeyring = yield* loadKeyrings(options)
  const baseUrl = yield* readVariable(baseUrlVariable)
  const timeout = Duration.fromInputUnsafe(options.timeout)
  const maxReplySize = ByteSize.fromInputUnsafe(options.maxReplySize)
  const maxBytes = ByteSize.toNumberUnsafe(maxReplySize)

  const call = Effect.fn(`${name}.call`)(
    function* (request: Request.Request) {
      const base = URL.parse(baseUrl || (request.server ?? options.server ?? ""))
      if (base === null || !Exchange.isWebUrl(base)) {
        return yield* ToolRefusal.refuse(`There is no valid address for ${name}.`, {
          hint: `Ask the user to set ${baseUrlVariable} to an http or https URL with no password in it, and restart the server.`
        })
      }
      const keyring = yield* getKeyring
      const security = request.security ?? options.security ?? []
      const attempt = Effect.gen(function* () {
        const sent = yield* keyring.choose(security, base)
        const http = yield* Request.toHttp(request, base, sent)
        const response = yield* Exchange.send(client, http, keyring)
        // After a 303 the API has done the work, whatever the next address says.
        const isTurnedAway = response.status === 401 && response.request.method === http.method
        const stale = isTurnedAway ? sent.flatMap(({ discard }) => discard ?? []) : []
        for (const discard of stale) discard()
        return { response, sent, canRenew: stale.length > 0 }
      })
      const first = yield* attempt
      const { response, sent } = first.canRenew ? yield* attempt : first

      if (response.status >= 300 && response.status !== 304) {
        const refusal = yield* Refusal.ofReply(response, {
          api: name,
          baseUrlVariable,
          method: request.method,
          credentialAdvice: keyring.advise(security, sent),
          redact: keyring.redact
        })
        return yield* refusal
      }
      const data = yield* Exchange.read(response, maxBytes)
      if (data.length > maxBytes) {
        return yield* ToolRefusal.refuse(
          `${name} answered ${statusLine(response)}, but with more than the limit of ${ByteSize.format(maxReplySize)}.`,
          { hint: "The call succeeded. To see its result, ask for fewer items or fields." }
        )
      }
      return Reply.toResult(response, data, {
        redact: (text) => keyring.redact(text, shortestRedactedInData),
        replyHeaders: request.replyHeaders
      })
    },
    Effect.scoped,
    Effect.provideService(HttpClient.HttpClient, client),
    Effect.provideContext(services),
    (effect, { method }) =>
      effect.pipe(
        Effect.timeout(timeout),
        Effect.catchTags({
          TimeoutError: () =>
            ToolRefusal.refuse(`${name} did not answer within ${Duration.format(timeout)}.`, {
              hint: Refusal.beforeRepeating(method)
            }),
          HttpClientError: (error) =>
            Refusal.ofConnection(
              error,
              `${Refusal.beforeRepeating(method)} ${baseUrlVariable} sets the address.`
            )
        })
      )
  )

  return { call }
})
