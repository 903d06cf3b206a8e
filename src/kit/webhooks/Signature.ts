/** Standard Webhooks signatures: https://www.standardwebhooks.com */
import { Result } from "effect"
import { Mac, SecureRandom } from "effect/crypto"
import { Base64 } from "effect/encoding"
import { createHmac } from "node:crypto"

const PREFIX = "whsec_"

export interface Message {
  readonly id: string
  /** Seconds since the epoch, as in the header. */
  readonly timestamp: string
  readonly body: Uint8Array
}

export const isSecret = (secret: string): boolean => {
  const length = Result.getOrUndefined(Base64.decode(secret.slice(PREFIX.length)))?.length ?? 0
  return secret.startsWith(PREFIX) && length >= 24 && length <= 64
}

export const makeSecret = (): string => PREFIX + Base64.encode(SecureRandom.randomBytesUnsafe(32))

export const sign = (secret: string, { body, id, timestamp }: Message): string => {
  const key = Buffer.from(secret.slice(PREFIX.length), "base64")
  return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64")}`
}

/** Compares in constant time. */
export const isSame = (a: string, b: string): boolean =>
  Mac.timingSafeEqual(Buffer.from(a), Buffer.from(b))

/** Whether any signature in a `webhook-signature` header is the secret's. */
export const verify = (secret: string, message: Message, header: string): boolean => {
  const expected = sign(secret, message)
  return header.split(" ").some((signature) => isSame(signature, expected))
}
