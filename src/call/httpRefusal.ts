import { Predicate } from "effect"
import { record } from "../kit/internal/json.ts"
import { UserError } from "../UserError.ts"

const HEADER = '--header "Authorization: Bearer TOKEN"'

const fixFor = (status: unknown, challenge: string): string | undefined => {
  const scope = /\bscope="([^"]+)"/.exec(challenge)?.[1]
  const pass = /\bresource_metadata=/.test(challenge) ? "Sign in with --login, or pass" : "Pass"
  if (status === 401) return `${pass} a token that the server accepts: ${HEADER}`
  if (status === 403 && scope) return `${pass} a token with the scope ${scope}: ${HEADER}`
  return status === 404 || status === 405
    ? "Check the path in --url, which is often /mcp."
    : undefined
}

/** The failure to show, if this error stands for an HTTP reply that held no JSON-RPC response. */
export const httpRefusal = (error: unknown): UserError | undefined => {
  const { code, data, message } = record(error)
  const { headers, status } = record(data)
  if (!Predicate.isNumber(status) || status !== code) return undefined
  return new UserError({
    message: `The server refused the request: ${message}`,
    fix: fixFor(status, String(record(headers)["www-authenticate"]))
  })
}
