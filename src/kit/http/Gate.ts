import { Clock, Context, Effect, Layer, Option, Predicate, Stream } from "effect"
import { HttpServerRequest, type HttpServerResponse } from "effect/http"
import type { RateLimiter } from "effect/persistence"
import { Caller } from "../Policy.ts"
import * as Bearer from "./Bearer.ts"
import { bodyReader } from "./bodyReader.ts"
import { clientAddress } from "./clientAddress.ts"
import { problem } from "./problem.ts"
import { rateLimit } from "./rateLimit.ts"
import { RequestLog } from "./RequestLog.ts"
import * as RunningCalls from "./RunningCalls.ts"
import type { Settings } from "./Settings.ts"
import { TokenVerifier } from "./TokenVerifier.ts"

type Request = HttpServerRequest.HttpServerRequest
type Response = HttpServerResponse.HttpServerResponse

/** What stands between a request and a route. A refusal is a response, not a failure. */
export class Gate extends Context.Service<
  Gate,
  RunningCalls.RunningCalls & {
    /**
     * Authenticates, charges the caller, reads the body within its limit, and provides `Caller`.
     */
    readonly guard: <E, R>(
      handler: Effect.Effect<Response, E, R>
    ) => Effect.Effect<Response, E, Exclude<R, Caller> | Request>
    /** The limits without authentication: the client's address is charged. */
    readonly open: <E, R>(
      handler: Effect.Effect<Response, E, R>
    ) => Effect.Effect<Response, E, R | Request>
    /** Charges further calls that one request holds. Gives the 429 if they pass the limit. */
    readonly charge: (calls: number) => Effect.Effect<Response | undefined, never, Caller | Request>
    /** The `WWW-Authenticate` value that asks for these scopes. */
    readonly scopeChallenge: (scopes: ReadonlyArray<string>) => string
    readonly insufficientScope: (scopes: ReadonlyArray<string>, message: string) => Response
    /** Ends an endless stream when the server stops, or when the caller's token expires. */
    readonly whileAdmitted: <A, E, R>(
      stream: Stream.Stream<A, E, R>
    ) => Stream.Stream<A, E, R | Caller>
    /** False under `MCP_AUTH=none`. */
    readonly requiresToken: boolean
    /** What clients put before a path, if `MCP_PUBLIC_URL` is set. */
    readonly publicUrl: string | undefined
  }
>()("kit/http/Gate") {}

export interface Options {
  readonly settings: Settings
  /** Every scope that the server knows. */
  readonly scopes: ReadonlyArray<string>
  /** Completes when the server begins to stop. */
  readonly stopping: Effect.Effect<void>
  /** Lets several gates count requests together. */
  readonly rateLimitStore?: RateLimiter.RateLimiterStore["Service"] | undefined
}

const UNKNOWN = "address unknown"

const addressKey = ({ headers, remoteAddress }: Request): string =>
  `address ${clientAddress(Option.getOrUndefined(remoteAddress), headers["x-forwarded-for"]) ?? "unknown"}`

const expiry = Effect.gen(function* () {
  const seconds = (yield* Caller).claims?.["exp"]
  if (!Predicate.isNumber(seconds)) return yield* Effect.never
  yield* Effect.sleep(seconds * 1000 - (yield* Clock.currentTimeMillis))
})

const make = Effect.fnUntraced(function* ({ rateLimitStore, scopes, settings, stopping }: Options) {
  const { isAuthOff, maxBodySize } = settings
  const verifier = Option.getOrUndefined(yield* Effect.serviceOption(TokenVerifier))
  const authenticate = Bearer.authenticator(settings, verifier, scopes)
  const count = yield* rateLimit(settings.rateLimit, rateLimitStore)
  const warnOnce = yield* Effect.cached(
    Effect.logWarning(
      "A request has neither an address nor X-Forwarded-For, so MCP_RATE_LIMIT does not apply to it. Pass your server's second argument on to fetch"
    )
  )
  // If such requests shared a limit, one client could lock out all the others.
  const consume: typeof count = (key, tokens) =>
    key === UNKNOWN ? Effect.as(warnOnce, undefined) : count(key, tokens)

  const keyOf = (caller: Caller["Service"], request: Request): string =>
    isAuthOff ? addressKey(request) : `caller ${Caller.ownerOf(caller)}`

  const limiting = () => {
    const readBody = bodyReader(maxBodySize)
    return Effect.fnUntraced(function* <E, R>(
      request: Request,
      key: string,
      handler: Effect.Effect<Response, E, R>
    ) {
      return (yield* consume(key, 1)) ?? (yield* readBody(request, key)) ?? (yield* handler)
    })
  }
  // Each has its own reader, so that slow strangers cannot hold up those who have a token.
  const limitCaller = limiting()
  const limitStranger = limiting()
  const scopeChallenge = (needed: ReadonlyArray<string>): string =>
    Bearer.challenge(settings, needed, "insufficient_scope")

  return Gate.of({
    ...(yield* RunningCalls.make),
    guard: (handler) =>
      HttpServerRequest.HttpServerRequest.use((request) =>
        Effect.matchEffect(authenticate(request.headers["authorization"]), {
          onFailure: Effect.succeed,
          onSuccess: (caller) =>
            RequestLog.use((log) => {
              if (log) log["caller"] = caller.id
              const admitted = Effect.provideService(handler, Caller, caller)
              return limitCaller(request, keyOf(caller, request), admitted)
            })
        })
      ),
    open: (handler) =>
      HttpServerRequest.HttpServerRequest.use((request) =>
        limitStranger(request, addressKey(request), handler)
      ),
    charge: Effect.fnUntraced(function* (calls) {
      return yield* consume(keyOf(yield* Caller, yield* HttpServerRequest.HttpServerRequest), calls)
    }),
    scopeChallenge,
    insufficientScope: (needed, message) =>
      problem(403, message, { "www-authenticate": scopeChallenge(needed) }),
    whileAdmitted: Stream.interruptWhen(Effect.raceFirst(stopping, expiry)),
    requiresToken: !isAuthOff,
    publicUrl: settings.publicUrl
  })
})

/** Checks tokens with the `TokenVerifier` in context, if there is one. */
export const layerGate = (options: Options): Layer.Layer<Gate> => Layer.effect(Gate, make(options))
