import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import {
  ConfigProvider,
  Context,
  Deferred,
  Effect,
  Layer,
  Option,
  Redacted,
  References,
  type Scope
} from "effect"
import { FetchHttpClient, type HttpClient, HttpEffect, HttpServerRequest } from "effect/http"
import { randomUUID } from "node:crypto"
import type { Caller } from "../../Policy.ts"
import * as McpHttpClient from "../../testing/http/McpHttpClient.ts"
import type { McpTestError } from "../../testing/JsonRpcPeer.ts"
import { type App, toHandler } from "../App.ts"
import * as Settings from "../Settings.ts"
import { InvalidToken, TokenVerifier } from "../TokenVerifier.ts"

/** The options of `make`. */
export interface Options {
  /**
   * Settings, as the environment would give them.
   * One that starts with `MCP_AUTH` turns `signIn` off.
   */
  readonly env?: Readonly<Record<string, string>> | undefined
  /** Checks tokens with the app's own `verifier`, in place of `signIn`. */
  readonly ownVerifier?: boolean | undefined
}

/** The HTTP server, running in memory, as `make` returns it. */
export interface HttpHarness {
  /** What goes before a path. No request leaves the process. */
  readonly url: string
  /** A token for this caller, who has no scopes unless given. */
  readonly signIn: (caller?: Partial<Caller["Service"]>) => string
  readonly fetch: typeof fetch
  /** An `HttpClient` over every route, which sends the token if there is one. */
  readonly layerClient: (token?: string) => Layer.Layer<HttpClient.HttpClient>
  /** An MCP client at `/mcp`. */
  readonly connect: (
    options?: McpHttpClient.Options & { readonly token?: string | undefined }
  ) => Effect.Effect<McpHttpClient.McpHttpClient, McpTestError, Scope.Scope>
}

const url = "http://localhost"

/** No line for each request, and no delivery to the webhooks that a real run has stored. */
const TEST_ENV = { MCP_LOG_LEVEL: "warn", MCP_WEBHOOK_STORE: "memory" }

/**
 * Answers the app's real routes in memory, through the real gate, until the scope closes.
 * A service that the test provides replaces the server's own.
 */
export const make = Effect.fnUntraced(function* (
  app: App,
  { env = {}, ownVerifier = false }: Options = {}
): Effect.fn.Return<HttpHarness, unknown, Scope.Scope> {
  const callers = new Map<string, Caller["Service"]>()
  const signedIn = Layer.succeed(TokenVerifier, {
    verify: (token) => {
      const caller = callers.get(Redacted.value(token))
      return caller
        ? Effect.succeed(caller)
        : Effect.fail(new InvalidToken({ message: "The token is not valid." }))
    }
  })
  const hasOwnAuth = ownVerifier || Object.keys(env).some((name) => name.startsWith("MCP_AUTH"))
  const verifier = hasOwnAuth ? app.verifier : signedIn
  const given = ConfigProvider.fromUnknown({ ...TEST_ENV, ...env })
  // The gate sees only `env`. Services see the real environment too, as they do in `McpHarness`.
  const settings = yield* Settings.load({ hasVerifier: verifier !== undefined }).pipe(
    Effect.provideService(ConfigProvider.ConfigProvider, given)
  )
  const config = ConfigProvider.orElse(given, yield* ConfigProvider.ConfigProvider)
  const stopping = yield* Deferred.make<void>()
  const host = { stopping: Deferred.await(stopping), platform: NodeHttpServer.layerHttpServices }
  const { handler } = yield* toHandler({ ...app, verifier }, settings, host).pipe(
    Effect.provideService(ConfigProvider.ConfigProvider, config)
  )
  yield* Effect.addFinalizer(() => Deferred.succeed(stopping, undefined))
  const context = Context.add(yield* Effect.context<never>(), ConfigProvider.ConfigProvider, config)
  const answer = HttpEffect.toWebHandlerWith<never, Effect.Services<typeof handler>>(context)(
    handler.pipe(
      Effect.provideService(References.MinimumLogLevel, settings.logLevel),
      Effect.updateService(HttpServerRequest.HttpServerRequest, (request) =>
        request.modify({ remoteAddress: Option.some("127.0.0.1") })
      )
    )
  )

  const fetchAs =
    (token?: string): typeof fetch =>
    (input, init) => {
      const request = new Request(input, { duplex: "half", ...init } as RequestInit)
      const { headers } = request
      if (!headers.has("host")) headers.set("host", new URL(request.url).host)
      if (token && !headers.has("authorization")) headers.set("authorization", `Bearer ${token}`)
      return answer(request)
    }
  const layerClient: HttpHarness["layerClient"] = (token) =>
    Layer.provide(
      Layer.fresh(FetchHttpClient.layer),
      Layer.succeed(FetchHttpClient.Fetch, fetchAs(token))
    )

  return {
    url,
    signIn: (caller) => {
      const token = randomUUID()
      callers.set(token, { id: "test-user", scopes: [], ...caller })
      return token
    },
    fetch: fetchAs(),
    layerClient,
    connect: ({ token, ...options } = {}) =>
      Effect.provide(McpHttpClient.connect(`${url}/mcp`, options), layerClient(token))
  }
})
