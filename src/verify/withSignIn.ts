/** Signs in to an HTTP server when it asks. The OAuth library is loaded only then. */
import { Array as Arr, Effect } from "effect"
import type { UserError } from "../UserError.ts"
import type { Target } from "./Target.ts"
import * as Grant from "../signIn/Grant.ts"

const loadFlow = Effect.promise(() => import("../signIn/flow.ts"))

/**
 * Runs `work` with the stored token. If the server refuses a request, and a refresh or a sign-in
 * gives a better token, it runs `work` again. Otherwise the outcome stands.
 */
export const withSignIn = Effect.fnUntraced(function* <A>(
  target: Target,
  work: (target: Target) => Effect.Effect<A, UserError>
): Effect.fn.Return<A, UserError> {
  if (target.transport !== "http" || target.signIn === undefined) return yield* work(target)
  const options = target.signIn
  let grant = options.login
    ? yield* (yield* loadFlow).login(target.url, target.headers, options)
    : yield* Grant.load(target.url)
  let renew: ReturnType<Effect.Success<typeof loadFlow>["renewer"]> | undefined
  while (true) {
    const refusals: Array<Response> = []
    const outcome = yield* Effect.result(
      work({
        ...target,
        headers: {
          ...target.headers,
          ...(grant && { authorization: `Bearer ${grant.accessToken}` })
        },
        onRefusal: (response) => void refusals.push(response)
      })
    )
    if (!Arr.isArrayNonEmpty(refusals)) return yield* Effect.fromResult(outcome)
    renew ??= (yield* loadFlow).renewer(target.url, options)
    grant = yield* renew(refusals, grant)
    if (grant === undefined) return yield* Effect.fromResult(outcome)
  }
})
