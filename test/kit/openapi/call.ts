import { ConfigProvider, Effect } from "effect"
import type { McpSchema } from "effect/ai"
import { FetchHttpClient } from "effect/http"
import type { ToolRefusal } from "#kit"
import { ApiClient } from "#kit/openapi"
import type { Request } from "../../../src/kit/openapi/Request.ts"

export type Options = Partial<Pick<ApiClient.Options, "credentials" | "security">> & {
  readonly timeout?: "100 millis"
  readonly env?: Record<string, string>
}

/** One call over the real HTTP client. */
export const callEffect = (
  server: string,
  request: Partial<Request>,
  { env = {}, ...options }: Options = {}
): Effect.Effect<McpSchema.CallToolResult, ToolRefusal> =>
  ApiClient.make({
    name: "Pets",
    baseUrlVariable: "PETS_BASE_URL",
    server,
    timeout: "30 seconds",
    maxReplySize: "1 MiB",
    ...options
  }).pipe(
    Effect.flatMap((client) => client.call({ method: "GET", path: "/", ...request })),
    Effect.provide([FetchHttpClient.layer, ConfigProvider.layer(ConfigProvider.fromEnv({ env }))])
  )

export const call = (...args: Parameters<typeof callEffect>): Promise<McpSchema.CallToolResult> =>
  Effect.runPromise(callEffect(...args))

/** The message of a call that must be refused. */
export const refusal = (...args: Parameters<typeof callEffect>): Promise<string> =>
  Effect.runPromise(Effect.map(Effect.flip(callEffect(...args)), (error) => error.message))
