/** Which credentials each operation sends, also where the description says it badly. */
import { Equal } from "effect"
import type { Security } from "../kit/openapi/Credential.ts"
import * as OpenApi from "./document.ts"
import { type Endpoint, isReadOnly } from "./endpoints.ts"
import type { Requirements, Schemes } from "./security.ts"

export interface Rules {
  /** The rule of the API's service. */
  readonly standard: Security
  readonly of: (endpoint: Endpoint, notes: Array<string>) => Security
}

const ownRequirements = ({ operation: { security } }: Endpoint) =>
  security === undefined
    ? undefined
    : OpenApi.decodeOrUndefined(OpenApi.Operation, { security })?.security

const namesScheme = (requirements: Requirements) =>
  (requirements ?? []).some((requirement) => Object.keys(requirement).length > 0)

const isMarkedOpen = (endpoint: Endpoint) => {
  const own = ownRequirements(endpoint)
  return Array.isArray(own) && !namesScheme(own)
}

/** What a client does before it has a credential. */
const isOpenByNature = ({ method, path }: Endpoint) =>
  /\/(log-?in|sign-?(in|up)|register|authenticate|healthz?|ping)\/?$/i.test(path) ||
  (method === "POST" && /[/_-]token\/?$/i.test(path))

/** Tools that export descriptions write `security: []` for an operation that has no rule of its own. */
const isSlip = (endpoints: ReadonlyArray<Endpoint>) => {
  const telling = endpoints.filter((endpoint) => !isOpenByNature(endpoint))
  const open = telling.filter(isMarkedOpen)
  const closed = telling.filter((endpoint) => !isMarkedOpen(endpoint))
  const guardsWrites =
    closed.length > 0 &&
    open.every(({ method }) => isReadOnly(method)) &&
    closed.every(({ method }) => !isReadOnly(method))
  return open.length > 0 && open.length >= 0.75 * telling.length && !guardsWrites
}

const describedRule = (
  schemes: Schemes,
  root: Requirements,
  endpoints: ReadonlyArray<Endpoint>,
  notes: Array<string>
): Security => {
  if (namesScheme(root)) return schemes.rule(root, notes)
  const own = endpoints.map(ownRequirements)
  // A description that defines schemes and requires none has left the rule out.
  if (!own.some(namesScheme) && schemes.credentials.length > 0) {
    return [...schemes.credentials.map(({ scheme }) => [scheme]), []]
  }
  // A rule that every operation repeats is written once.
  const [first = [], ...rest] = own.map((requirements) => schemes.rule(requirements, []))
  return rest.every((rule) => Equal.equals(rule, first)) ? first : []
}

export const readRules = (
  schemes: Schemes,
  root: Requirements,
  endpoints: ReadonlyArray<Endpoint>,
  notes: Array<string>
): Rules => {
  const described = describedRule(schemes, root, endpoints, notes)
  const overrides = described.flat().length > 0 && isSlip(endpoints)
  if (overrides) {
    const amount = endpoints.filter((each) => isMarkedOpen(each) && !isOpenByNature(each)).length
    notes.push(
      `The description has \`security: []\` on ${amount} of ${endpoints.length} operations, although it defines a credential. That is read as a slip, so they send the credential too.`
    )
  }
  const standard = schemes.withAuth(described)
  const of: Rules["of"] = (endpoint, ownNotes) => {
    const own = ownRequirements(endpoint)
    const isOpen = isMarkedOpen(endpoint)
    if (isOpen && isOpenByNature(endpoint)) return []
    return !own || (isOpen && overrides) ? standard : schemes.withAuth(schemes.rule(own, ownNotes))
  }
  return { standard, of }
}
