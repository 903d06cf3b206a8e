/** The client behind the tools of one imported API. */
import { ByteSize, Duration, Effect } from "effect"
import type { McpSchema } from "effect/ai"
import { HttpClient } from "effect/http"
import { ToolRefusal } from "../ToolRefusal.ts"
import * as Credential from "./Credential.ts"
import * as Exchange from "./Exchange.ts"
import * as Reply from "./Reply.ts"
import * as Request from "./Request.ts"

export interface Options {
  /** What errors call the API. */
  readonly name: string
  /** The variable whose value, when set, replaces every server. */
  readonly baseUrlVariable: string
  readonly server?: string
  /** By the name of the security scheme. */
  readonly credentials?: Readonly<Record<string, Credential.Credential>>
  /** The rule for requests that have none of their own. */
  readonly security?: Credential.Security
  /** For a whole call, with its redirects and retries. */
  readonly timeout: Duration.Input
  /** After decompression. */
  readonly maxReplySize: ByteSize.Input
}

export interface ApiClient {
  readonly call: (request: Request.Request) => Effect.Effect<McpSchema.CallToolResult, ToolRefusal>
}

export const make = Effect.fnUntraced(function* (
  options: Options
): Effect.fn.Return<ApiClient, never, HttpClient.HttpClient> {
  const { name, baseUrlVariable } = options
  const client = yield* HttpClient.HttpClient
  const keyring = yield* Credential.load(options.credentials ?? {})
  const baseUrl = yield* Credential.readVariable(baseUrlVariable)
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
      const credentials = yield* keyring.choose(request.security ?? options.security ?? [])
      const http = yield* Request.toHttp(request, base, credentials)
      const response = yield* Exchange.send(client, http, keyring)
      if (response.status >= 300 && response.status !== 304) {
        const refusal = yield* Reply.toRefusal(name, response, keyring, credentials)
        return yield* refusal
      }
      const data = yield* Reply.read(response, maxBytes)
      if (data.length <= maxBytes) return Reply.toResult(response, data, keyring)
      return yield* ToolRefusal.refuse(
        `${name} answered ${Reply.statusLine(response)}, but with more than the limit of ${ByteSize.format(maxReplySize)}.`,
        { hint: "The call succeeded. To see its result, ask for fewer items or fields." }
      )
    },
    Effect.scoped,
    (effect, { method }) =>
      effect.pipe(
        Effect.timeout(timeout),
        Effect.catchTags({
          TimeoutError: () =>
            ToolRefusal.refuse(`${name} did not answer within ${Duration.format(timeout)}.`, {
              hint: Reply.beforeRepeating(method)
            }),
          HttpClientError: (error) =>
            ToolRefusal.refuse(
              `The connection to ${new URL(error.request.url).origin} failed (${Reply.describeFailure(error)}).`,
              { hint: `${Reply.beforeRepeating(method)} ${baseUrlVariable} sets the address.` }
            )
        })
      )
  )

  return { call }
})
