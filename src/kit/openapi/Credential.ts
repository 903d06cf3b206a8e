/** An API's security schemes. Secrets come from the server's environment and from nowhere else. */
import { Config, Effect, Predicate, Redacted, RegExp as Regex } from "effect"
import { ToolRefusal } from "../ToolRefusal.ts"
import * as Parameter from "./Parameter.ts"

export interface Credential {
  readonly in: "header" | "query" | "cookie"
  readonly name: string
  readonly variables: ReadonlyArray<string>
  /** What is sent, and the texts that must not come back in a reply, from the variables' values. */
  readonly present: (...values: Array<string>) => { value: string; secrets: Array<string> }
}

/** Scheme names. Any one inner list is enough, and all of its schemes are sent. */
export type Security = ReadonlyArray<ReadonlyArray<string>>

export const apiKey = (variable: string, place: Pick<Credential, "in" | "name">): Credential => ({
  ...place,
  variables: [variable],
  // An Authorization value has a scheme in front, which a reply may leave out.
  present: (key) => ({ value: key, secrets: [key, key.slice(key.lastIndexOf(" ") + 1)] })
})

export const bearer = (variable: string, scheme = "Bearer"): Credential => ({
  in: "header",
  name: "Authorization",
  variables: [variable],
  present: (token) => ({ value: `${scheme} ${token}`, secrets: [token] })
})

/** One of the two may stay unset: some APIs take a key as the user name, or as the password. */
export const basic = (usernameVariable: string, passwordVariable: string): Credential => ({
  in: "header",
  name: "Authorization",
  variables: [usernameVariable, passwordVariable],
  present: (username, password) => {
    const token = Buffer.from(`${username}:${password}`).toString("base64")
    return { value: `Basic ${token}`, secrets: [token, password || username] }
  }
})

export interface Presented extends Omit<Credential, "present"> {
  readonly value: Redacted.Redacted<string>
}

export interface Keyring {
  /** The credentials of the first alternative that is set in full. */
  readonly choose: (security: Security) => Effect.Effect<Array<Presented>, ToolRefusal>
  /** Replaces each secret of at least `minLength` characters. */
  readonly redact: (text: string, minLength?: number) => string
  readonly isSecret: (text: string) => boolean
}

/** A variable without the spaces and line ends that come with pasting; "" when it is unset. */
export const readVariable = (name: string): Effect.Effect<string> =>
  Config.String(name).pipe(
    Config.withDefault(""),
    Effect.map((value) => value.trim()),
    Effect.orDie
  )

const spellings = (secret: string) => {
  const inJson = JSON.stringify(secret).slice(1, -1)
  return [secret, inJson, inJson.replaceAll("/", "\\/"), Parameter.escape(secret)]
}

export const load = Effect.fnUntraced(function* (
  credentials: Readonly<Record<string, Credential>>
): Effect.fn.Return<Keyring> {
  const available = new Map<string, Presented>()
  const hidden = new Set<string>()
  for (const [scheme, { present, ...place }] of Object.entries(credentials)) {
    const values = yield* Effect.forEach(place.variables, readVariable)
    if (values.every((value) => value === "")) continue
    const { value, secrets } = present(...values)
    available.set(scheme, { ...place, value: Redacted.make(value) })
    for (const spelling of secrets.flatMap(spellings)) hidden.add(spelling)
  }
  const longestFirst = [...hidden].sort((a, b) => b.length - a.length)

  const variablesOf = (scheme: string) =>
    credentials[scheme]?.variables ?? [`the credential "${scheme}", which the API's service lacks`]

  const choose = Effect.fnUntraced(function* (security: Security) {
    const met = security.filter((schemes) => schemes.every((scheme) => available.has(scheme)))
    if (met.length === 0 && security.length > 0) {
      const missing = security.map((schemes) =>
        schemes
          .filter((scheme) => !available.has(scheme))
          .flatMap(variablesOf)
          .join(" and ")
      )
      return yield* ToolRefusal.refuse("A credential is missing, so nothing was sent.", {
        hint: `Ask the user to set ${[...new Set(missing)].join(", or ")} in the server's environment and restart it.`
      })
    }
    // An empty alternative makes credentials optional: they are still sent when they are set.
    const chosen = (met.find((schemes) => schemes.length > 0) ?? [])
      .map((scheme) => available.get(scheme))
      .filter(Predicate.isNotUndefined)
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

  const redact = (text: string, minLength = 1) => {
    const secrets = longestFirst.filter((secret) => secret.length >= minLength)
    if (secrets.length === 0) return text
    return text.replace(new RegExp(secrets.map(Regex.escape).join("|"), "g"), "<redacted>")
  }

  return { choose, redact, isSecret: (text) => hidden.has(text) }
})
