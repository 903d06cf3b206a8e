/** The credentials that are set: which of them a call sends, and what a reply must not show. */
import { Effect, Predicate, Redacted, RegExp as Regex } from "effect"
import { ToolRefusal } from "../ToolFailure.ts"
import type { Credential, Security } from "./Credential.ts"
import * as OAuth from "./OAuth.ts"
import * as Parameter from "./Parameter.ts"
import { readVariable } from "./variables.ts"

export interface Presented extends Pick<Credential, "in" | "name" | "variables"> {
  readonly value: Redacted.Redacted<string>
  /** Makes the next call fetch a new token. Only a fetched token has it. */
  readonly discard?: () => void
}

export interface Keyring {
  /** The credentials of the first alternative that is set in full. */
  readonly choose: (
    security: Security,
    base: URL
  ) => Effect.Effect<Array<Presented>, ToolRefusal, OAuth.Needs>
  /** What to do when the API does not accept a call that sent these. */
  readonly advise: (security: Security, sent: ReadonlyArray<Presented>) => string
  /** Replaces each secret of at least `minLength` characters. */
  readonly redact: (text: string, minLength?: number) => string
  readonly isSecret: (text: string) => boolean
}

interface Key {
  readonly present: (base: URL) => Effect.Effect<Presented, ToolRefusal, OAuth.Needs>
  readonly secrets: () => ReadonlyArray<string>
}

const loadKey = Effect.fnUntraced(function* (
  credential: Credential
): Effect.fn.Return<Key | undefined> {
  const { oauth, present, ...place } = credential
  const tokens = oauth && (yield* OAuth.load(place.variables[0] ?? "", oauth))
  if (tokens !== undefined) {
    const presented = (token: string): Presented => ({
      ...place,
      variables: tokens.variables,
      value: Redacted.make(present(token).value),
      discard: () => tokens.discard(token)
    })
    return { present: (base) => Effect.map(tokens.get(base), presented), secrets: tokens.secrets }
  }
  const values = yield* Effect.forEach(place.variables, readVariable)
  if (values.every((value) => value === "")) return undefined
  const { value, secrets } = present(...values)
  const presented = Effect.succeed({ ...place, value: Redacted.make(value) })
  return { present: () => presented, secrets: () => secrets }
})

const spellings = (secret: string) => {
  const inJson = JSON.stringify(secret).slice(1, -1)
  return [secret, inJson, inJson.replaceAll("/", "\\/"), Parameter.escape(secret)]
}

/** Reads the variables of each credential. `whereToSet` ends the sentence "Ask the user to set X". */
export const load = Effect.fnUntraced(function* (
  credentials: Readonly<Record<string, Credential>>,
  whereToSet: string
): Effect.fn.Return<Keyring> {
  const keys = new Map<string, Key>()
  for (const [scheme, credential] of Object.entries(credentials)) {
    const key = yield* loadKey(credential)
    if (key !== undefined) keys.set(scheme, key)
  }

  const variablesOf = (scheme: string) => {
    const credential = credentials[scheme]
    if (credential === undefined) return `the credential "${scheme}", which the API's service lacks`
    const names = credential.variables.join(" and ")
    return credential.oauth
      ? `${names} (or ${names}_CLIENT_ID and ${names}_CLIENT_SECRET, or ${names}_REFRESH_TOKEN)`
      : names
  }

  const askFor = (security: Security) => {
    const missing = security
      .filter((schemes) => schemes.length > 0)
      .map((schemes) => schemes.filter((scheme) => !keys.has(scheme)))
      .map((schemes) => schemes.map(variablesOf).join(" and "))
    return `Ask the user to set ${[...new Set(missing)].join(", or ")} ${whereToSet}.`
  }

  const choose = Effect.fnUntraced(function* (security: Security, base: URL) {
    const met = security.filter((schemes) => schemes.every((scheme) => keys.has(scheme)))
    if (met.length === 0 && security.length > 0) {
      return yield* ToolRefusal.refuse("A credential is missing, so nothing was sent.", {
        hint: askFor(security)
      })
    }
    // An empty alternative makes credentials optional: they are still sent when they are set.
    const chosen = yield* Effect.forEach(
      (met.find((schemes) => schemes.length > 0) ?? [])
        .map((scheme) => keys.get(scheme))
        .filter(Predicate.isNotUndefined),
      (key) => key.present(base)
    )
    const unfit = chosen.find(
      (credential) =>
        credential.in !== "query" && !Parameter.fitsHeader(Redacted.value(credential.value))
    )
    if (unfit === undefined) return chosen
    return yield* ToolRefusal.refuse(
      `${unfit.variables.join(" and ")} holds a character that a header cannot carry.`,
      { hint: "Ask the user to correct it and restart the server." }
    )
  })

  const advise = (security: Security, sent: ReadonlyArray<Presented>) => {
    if (sent.length > 0) {
      const variables = sent.flatMap((credential) => credential.variables).join(" and ")
      return `Ask the user to check ${variables}: the credential must be valid and allow this operation.`
    }
    if (security.flat().length > 0) return `No credential was sent. ${askFor(security)}`
    const fix = "run add-openapi again with --auth bearer or --auth header:NAME"
    return Object.keys(credentials).length === 0
      ? `No credential was sent, because the API's description asks for none. If one is needed, ask the user to ${fix}.`
      : `No credential was sent, because the API's description asks for none for this operation. If one is needed, ask the user to name it under \`security\` in the tool's file, or to ${fix}.`
  }

  const hidden = () => [...keys.values()].flatMap((key) => key.secrets()).flatMap(spellings)

  const redact = (text: string, minLength = 1) => {
    const longestFirst = [...new Set(hidden())]
      .filter((secret) => secret.length >= minLength)
      .sort((a, b) => b.length - a.length)
    if (longestFirst.length === 0) return text
    return text.replace(new RegExp(longestFirst.map(Regex.escape).join("|"), "g"), "<redacted>")
  }

  return { choose, advise, redact, isSecret: (text) => hidden().includes(text) }
})
