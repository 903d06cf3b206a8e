/** What dist/client.js runs. It must work in a browser. */
import { Effect, Option, Record, Stream } from "effect"
import { FetchHttpClient, HttpClient } from "effect/http"
import type { Link } from "../internal/seams.ts"
import { transport } from "../remote/overRest.ts"
import * as RemoteClient from "../remote/RemoteClient.ts"
import type { Tools } from "../ToolClient.ts"

export { Refused } from "../remote/RemoteClient.ts"
export {
  Forbidden,
  InternalError,
  InvalidArguments,
  ToolFailed,
  UnknownTool
} from "../surface/CallError.ts"

type Method = (args: unknown) => Effect.Effect<unknown, unknown> | Stream.Stream<unknown, unknown>

/** What the build writes. Only a project with events has `watch`. */
interface Contract {
  readonly tools: Tools
  readonly watch?: ((link: Extract<Link, { _tag: "Operations" }>) => Watch) | undefined
}

type Watch = (name: string, args: unknown, options: object) => Stream.Stream<unknown, unknown>

/** It uses the `HttpClient` that is provided, and otherwise `fetch`. */
export const effects = Effect.fnUntraced(function* (
  { tools, watch }: Contract,
  options: RemoteClient.Options
) {
  const given = yield* Effect.serviceOption(HttpClient.HttpClient)
  const rest = yield* Option.match(given, {
    onNone: () => Effect.provide(transport(options), FetchHttpClient.layer),
    onSome: (http) => Effect.provideService(transport(options), HttpClient.HttpClient, http)
  })
  return {
    ...(watch && { watch: watch({ _tag: "Operations", ...rest }) }),
    ...RemoteClient.make({ tools }, RemoteClient.carrier(rest))
  } as Record<string, Method>
})

/** Fails with the signal's reason, as `fetch` does. */
const aborted = (signal: AbortSignal | undefined) =>
  Effect.callback<never, unknown>((resume, done) => {
    const fail = () => resume(Effect.fail(signal?.reason))
    signal?.addEventListener("abort", fail, { signal: done })
    if (signal?.aborted) fail()
  })

type Arguments = Record<string, unknown>
type CallOptions = { readonly signal?: AbortSignal }

/** As in JSON, a key that is `undefined` is left out. */
const defined = (args: Arguments = {}) => Record.filter(args, (value) => value !== undefined)

const run = (reply: ReturnType<Method>, { signal }: CallOptions = {}) =>
  Stream.isStream(reply)
    ? Stream.toAsyncIterable(Stream.interruptWhen(reply, aborted(signal)))
    : Effect.runPromise(Effect.raceFirst(aborted(signal), reply))

export const promises = (contract: Contract, options: RemoteClient.Options): object =>
  Record.map(Effect.runSync(effects(contract, options)), (method, key) =>
    key in contract.tools
      ? (args?: Arguments, own?: CallOptions) => run(method(defined(args)), own)
      : (name: string, args?: Arguments, own: CallOptions = {}) =>
          run((method as Watch)(name, defined(args), own), own)
  )
