import { Context, Data, Effect, Result, Schema } from "effect"
import type { McpServer } from "effect/ai"

/** The claims in which issuers and applications name a tenant. */
const TENANT_CLAIMS = [
  "tenant",
  "tenant_id",
  "tenantId",
  "tid",
  "org_id",
  "orgId",
  "organization_id"
]

/**
 * Who is calling. There is no default, so a surface that forgets to provide it grants nothing.
 *
 * @example
 * const { id, scopes } = yield* Caller
 */
export class Caller extends Context.Service<
  Caller,
  {
    readonly id: string
    readonly scopes: ReadonlyArray<string> | "all"
    /** The claims of a verified access token. */
    readonly claims?: Readonly<Record<string, unknown>> | undefined
  }
>()("kit/Caller") {
  /** Whoever started the process. They could run any of its code, so they hold every scope. */
  static readonly local: Caller["Service"] = { id: "local", scopes: "all" }

  /** The caller's tenant, if a claim such as `tenant`, `tid` or `org_id` names one. */
  static tenantOf({ claims }: Caller["Service"]): unknown {
    return TENANT_CLAIMS.map((name) => claims?.[name]).find((it) => it != null)
  }

  /**
   * What to store as the owner of a caller's data. An id is unique only for one issuer and tenant,
   * so this holds all three. For a caller with neither, it is the id.
   *
   * @example
   * const owner = Caller.ownerOf(yield* Caller)
   */
  static ownerOf(caller: Caller["Service"]): string {
    const { claims, id } = caller
    const [issuer, tenant] = [claims?.["iss"], Caller.tenantOf(caller)]
    const isPlain = issuer === undefined && tenant === undefined && !id.startsWith("[")
    return isPlain ? id : JSON.stringify([issuer, tenant, id])
  }

  /** What a caller who lacks one of `needed` is told. */
  static requirement(subject: unknown, needed: ReadonlyArray<string>): string {
    return `${subject} requires the scope ${needed.join(" and ")}.`
  }

  /** Whether the caller has every scope in `needed`. */
  static holds(caller: Caller["Service"], needed: ReadonlyArray<string>): boolean {
    return caller.scopes === "all" || needed.every((scope) => caller.scopes.includes(scope))
  }
}

/** The caller may not do this. If `scopes` has any, they are all that the call needs. */
export class Forbidden extends Data.TaggedError("Forbidden")<{
  readonly message: string
  readonly scopes: ReadonlyArray<string>
}> {}

/**
 * Refuses a call from `authorize`, from the server's `around` hook or from a tool. The caller sees
 * the message. With `scopes`, a client over HTTP is challenged to get a token that has them.
 *
 * @example
 * if (ticket.owner !== caller.id) return yield* Policy.forbid("This ticket is not yours.")
 */
export const forbid = (message: string, scopes: ReadonlyArray<string> = []): Forbidden =>
  new Forbidden({ message, scopes })

/** Who may use an item. Tools, resources, prompts and events all take these. */
export interface Rules<Arguments = never, RVisible = unknown, RAuthorize = unknown> {
  /** A caller needs all of them. Left out, the server's `defaultScopes` apply. `[]` needs none. */
  readonly scopes?: ReadonlyArray<string> | undefined
  /** A caller for whom it gives `false` is told, on every surface, that there is no such item. */
  readonly visible?:
    | ((caller: Caller["Service"]) => boolean | Effect.Effect<boolean, unknown, RVisible>)
    | undefined
  /**
   * Runs with the decoded arguments, before the handler. To refuse, give `false` or fail with
   * `Policy.forbid`.
   */
  readonly authorize?:
    | ((
        args: Arguments,
        caller: Caller["Service"]
      ) => boolean | Effect.Effect<boolean | void, unknown, RAuthorize>)
    | undefined
}

/** Marks the services of `visible`, which runs before `around` and so gets nothing from it. */
export type BeforeHook<R> = McpServer.McpRequest.From<"BeforeHook", R>

/** What the server's `around` hook learns about a call. */
export interface Call {
  readonly kind: "tool" | "resource" | "prompt" | "event" | "skill" | "operation"
  readonly name: string
  /**
   * `"call"` runs a tool, reads a resource, gets a prompt or subscribes to an event. The next three
   * complete an argument, list a template's resources, or check who may hear of an update. `"run"`
   * starts or resumes a stored task, and `"poll"` reads, answers or cancels one.
   */
  readonly action: "call" | "complete" | "list" | "notify" | "run" | "poll"
  readonly surface: "mcp" | "rest" | "rpc" | "cli" | "process"
  readonly caller: Caller["Service"]
  /** The arguments as they were sent, not yet decoded. For a resource it is `{ uri }`. */
  readonly input: unknown
}

/** The result of a call. Only `next` can make one, so a hook cannot answer in its place. */
export interface Done {
  readonly _: unique symbol
}

/**
 * The rest of a call: scopes, decoding, `authorize` and the handler. `R` is what the hook provides
 * to it. TypeScript sees that only if both of the hook's parameters have their types written out.
 */
export type Next<R = never> = Effect.Effect<Done, unknown, R>

/** A hook around every call, on every surface. See `around` in `Server.make`. */
export type Around<Provides = never, R = unknown> = (
  next: Next<Provides>,
  call: Call
) => Effect.Effect<Done, unknown, R>

/** The application's own idea of a caller. */
export interface Identity<A> {
  /** The identity of the current caller. A caller who has none is refused. */
  readonly current: Effect.Effect<A, Forbidden, Caller>
  /** What a `TokenVerifier` returns for someone with this identity. */
  readonly caller: (caller: Omit<Caller["Service"], "claims">, identity: A) => Caller["Service"]
}

/**
 * Declares an identity. It travels in the caller's `claims`, so it fits the claims of an OAuth
 * access token as well as a verifier of your own.
 *
 * @example
 * export const User = Policy.identity(Schema.Struct({ tenant: Schema.String }), {
 *   local: { tenant: "dev" }
 * })
 * // In a handler:
 * const { tenant } = yield* User.current
 */
export const identity = <A>(
  schema: Schema.Codec<A, object>,
  options?: {
    /** For a caller with every scope and no claims, such as the local user or the shared token. */
    readonly local?: NoInfer<A>
  }
): Identity<A> => {
  const codec = Schema.toCodecJson(schema)
  const decode = Schema.decodeUnknownResult(codec)
  const encode = Schema.encodeSync(codec)
  return {
    current: Caller.use(({ claims, scopes }) => {
      const local = claims === undefined && scopes === "all" ? options?.local : undefined
      if (local !== undefined) return Effect.succeed(local)
      return Effect.fromResult(
        Result.mapError(decode(claims ?? {}), ({ message }) =>
          forbid(`The caller lacks the identity that this server needs.\n${message}`)
        )
      )
    }),
    caller: (caller, identity) => ({ ...caller, claims: encode(identity) as Schema.JsonObject })
  }
}
