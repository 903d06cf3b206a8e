/** Security schemes as credentials that the server reads from its environment. */
import { Array as Arr, Equal } from "effect"
import { spell, type Spellings } from "../generate/items/names.ts"
import type { Security } from "../kit/openapi/Credential.ts"
import * as OpenApi from "./document.ts"
import { isToken, makeUnique } from "./names.ts"
import { follow } from "./references.ts"

export type Credential = { readonly scheme: string; readonly variables: Array<string> } & (
  | { readonly kind: "apiKey"; readonly in: "header" | "query" | "cookie"; readonly name: string }
  | { readonly kind: "bearer"; readonly prefix: string }
  | { readonly kind: "basic" }
)

export const baseUrlVariable = (api: Spellings): string => `${api.snake.toUpperCase()}_BASE_URL`

type Requirements = OpenApi.Operation["security"]

const kindOf = ({ type, scheme = "bearer", name, ...rest }: OpenApi.SecurityScheme) => {
  const place = (["header", "query", "cookie"] as const).find(
    (each) => each === rest.in?.toLowerCase()
  )
  switch (type.toLowerCase()) {
    case "apikey":
      return place && name && (place === "query" || isToken(name))
        ? ({ kind: "apiKey", in: place, name } as const)
        : undefined
    case "oauth2":
    case "openidconnect":
      return { kind: "bearer", prefix: "Bearer" } as const
    case "http":
      if (/^basic$/i.test(scheme)) return { kind: "basic" } as const
      // These need a challenge or a signature, which no fixed value can stand for.
      if (/^(digest|negotiate|ntlm|oauth|hoba|mutual)$/i.test(scheme) || !isToken(scheme)) return
      return { kind: "bearer", prefix: /^bearer$/i.test(scheme) ? "Bearer" : scheme } as const
    default:
      return undefined
  }
}

const sends = (credential: Credential, { in: place, name }: OpenApi.Parameter) =>
  credential.kind === "apiKey" && (credential.in !== "header" || place !== "header")
    ? credential.in === place && credential.name === name
    : place === "header" &&
      name.toLowerCase() ===
        (credential.kind === "apiKey" ? credential.name.toLowerCase() : "authorization")

export interface Schemes {
  /** Grows when an operation takes an Authorization header that no scheme declares. */
  readonly credentials: ReadonlyArray<Credential>
  /** Leaves out the schemes that cannot be sent, and reports each in `notes`. */
  readonly rule: (requirements: Requirements, notes: Array<string>) => Security
  /** The rule with this parameter's credential in it, or undefined for an ordinary parameter. */
  readonly absorb: (rule: Security, parameter: OpenApi.Parameter) => Security | undefined
}

export const readSchemes = (
  document: unknown,
  schemes: Readonly<Record<string, unknown>>,
  api: Spellings
): Schemes => {
  const prefix = api.snake.toUpperCase()
  const credentials: Array<Credential> = []
  const unique = makeUnique([baseUrlVariable(api)])
  const add = (scheme: string, kind: NonNullable<ReturnType<typeof kindOf>>) => {
    const words = spell(scheme.replaceAll("OAuth", "Oauth")).snake.toUpperCase() || "CREDENTIAL"
    const stem = words.startsWith(`${prefix}_`) ? words : `${prefix}_${words}`
    const names = kind.kind === "basic" ? [`${stem}_USERNAME`, `${stem}_PASSWORD`] : [stem]
    const credential = { ...kind, scheme, variables: names.map((name) => unique(name)) }
    credentials.push(credential)
    return credential
  }
  for (const [name, value] of Object.entries(schemes)) {
    const scheme = OpenApi.decodeOrUndefined(OpenApi.SecurityScheme, follow(document, value))
    const kind = scheme && kindOf(scheme)
    if (kind !== undefined) add(name, kind)
  }

  const rule: Schemes["rule"] = (requirements, notes) =>
    (requirements ?? []).map((requirement) =>
      Object.keys(requirement).filter((scheme) => {
        if (credentials.some((credential) => credential.scheme === scheme)) return true
        const cause = Object.hasOwn(schemes, scheme) ? "not supported" : "not defined"
        notes.push(`The security scheme ${scheme} is ${cause}, so nothing is sent for it.`)
        return false
      })
    )

  const absorb: Schemes["absorb"] = (current, parameter) => {
    const matching = credentials.filter((credential) => sends(credential, parameter))
    if (matching.length === 0) {
      if (parameter.in !== "header" || !/^authorization$/i.test(parameter.name)) return undefined
      matching.push(
        add("Authorization header", { kind: "apiKey", in: "header", name: "Authorization" })
      )
    }
    const names = matching.map((credential) => credential.scheme)
    const widened = (current.length === 0 ? [[]] : current).flatMap((alternative) =>
      alternative.some((scheme) => names.includes(scheme))
        ? [alternative]
        : [
            ...names.map((name) => [...alternative, name]),
            ...(parameter.required ? [] : [alternative])
          ]
    )
    // Each optional key doubles the list, so a document could otherwise make it explode.
    return Arr.dedupe(widened).slice(0, 64)
  }

  return { credentials, rule, absorb }
}

/** The rule of the API's service, from the description's own and those of its operations. */
export const defaultRule = (
  schemes: Schemes,
  root: Requirements,
  ofOperations: ReadonlyArray<unknown>,
  notes: Array<string>
): Security => {
  if (root || schemes.credentials.length === 0) return schemes.rule(root, notes)
  // A description that defines schemes and requires none has left the rule out.
  if (!ofOperations.some(Boolean)) return [...schemes.credentials.map(({ scheme }) => [scheme]), []]
  // A rule that every operation repeats is written once.
  const [first = [], ...rest] = ofOperations.map((security) =>
    schemes.rule(OpenApi.decodeOrUndefined(OpenApi.Operation, { security })?.security, [])
  )
  return rest.every((rule) => Equal.equals(rule, first)) ? first : []
}
