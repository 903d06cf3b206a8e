import { Redacted } from "effect"
import { createHmac } from "node:crypto"
import type { Caller } from "../Policy.ts"

/** The settings that let callers in. A subscription ends when the one that admitted it changes. */
export interface Admission {
  readonly token: Redacted.Redacted | undefined
  readonly issuer: string | undefined
}

/** What a subscription stores of it. There is none for the holder of a token that is now unset. */
export const digest = (
  { issuer = "", token }: Admission,
  caller: Caller["Service"],
  subscriptionId: string
): string | undefined => {
  const isHolder = caller.id === "shared-token" && caller.scopes === "all"
  const key = isHolder ? token && Redacted.value(token) : `issuer ${issuer}`
  return key && createHmac("sha256", key).update(subscriptionId).digest("hex")
}
