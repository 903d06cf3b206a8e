/** What a sign-in leaves on disk: one file for each server, which only its user can read. */
import { Effect, Option, Schema } from "effect"
import { UserDirectories } from "effect/persistence"
import { createHash } from "node:crypto"
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { readIfExists } from "../disk.ts"
import { withLockFile } from "../project/process/lockFile.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"

const Grant = Schema.Struct({
  format: Schema.Literal(1),
  /** The only address to which the access token is sent. */
  server: Schema.String,
  /** The server's own name for itself, which is the token's audience. */
  resource: Schema.String,
  issuer: Schema.String,
  /** The only address to which the refresh token is sent, whatever the server says later. */
  tokenEndpoint: Schema.String,
  client: Schema.Struct({
    client_id: Schema.String,
    client_secret: Schema.optionalKey(Schema.String),
    token_endpoint_auth_method: Schema.optionalKey(Schema.String)
  }),
  /** Set if the user registered the client, and so must be given this port again. */
  callbackPort: Schema.optional(Schema.Int),
  /** What was asked for. The issuer may have granted less. */
  scopes: Schema.Array(Schema.String),
  accessToken: Schema.String,
  refreshToken: Schema.optional(Schema.String)
})
export type Grant = typeof Grant.Type

const GrantFile = Schema.fromJsonString(Grant)

/** A query, such as ?toolsets=a, names no other server. */
export const serverOf = (url: string): string => {
  const { origin, pathname } = new URL(url)
  return origin + pathname
}

export const fileOf = (url: string): Effect.Effect<string, UserError> => {
  const name = createHash("sha256").update(serverOf(url)).digest("hex").slice(0, 32)
  return Effect.mapBoth(UserDirectories.make().state("create-effect-mcp"), {
    onSuccess: (folder) => join(folder, "sign-in", `${name}.json`),
    onFailure: () =>
      new UserError({
        message: "There is no home folder to keep the sign-in in.",
        fix: "Set HOME or XDG_STATE_HOME."
      })
  })
}

/** A file that cannot be read counts as no sign-in, and the next one replaces it. */
export const load = (url: string): Effect.Effect<Grant | undefined> =>
  fileOf(url).pipe(
    Effect.flatMap((file) => tryFiles(`read ${file}`, () => readIfExists(file)?.toString())),
    Effect.flatMap(Schema.decodeUnknownEffect(GrantFile)),
    Effect.option,
    Effect.map(Option.filter(({ server }) => server === serverOf(url))),
    Effect.map(Option.getOrUndefined)
  )

/**
 * Replaces the stored grant, while no other command can. An issuer takes a second use of one
 * refresh token for theft, and ends the sign-in.
 */
export const update = Effect.fnUntraced(function* <A extends Grant | undefined>(
  url: string,
  change: (stored: Grant | undefined) => Effect.Effect<A, UserError>
): Effect.fn.Return<A, UserError> {
  const file = yield* fileOf(url)
  const save = (grant: A) =>
    tryFiles(`save the sign-in to ${file}`, () => {
      if (grant === undefined) return
      const draft = `${file}.new`
      rmSync(draft, { force: true })
      writeFileSync(draft, Schema.encodeSync(GrantFile)(grant), { mode: 0o600 })
      renameSync(draft, file)
    })
  yield* tryFiles(`create ${dirname(file)}`, () =>
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  )
  const changed = load(url).pipe(Effect.flatMap(change), Effect.tap(save))
  return yield* withLockFile(`${file}.lock`, "this sign-in", changed)
})
