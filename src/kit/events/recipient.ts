/** Who alone may receive an occurrence. That is stored with it, as a caller's id or as an owner. */
import { Effect, Option } from "effect"
import { HasOwnedData } from "../internal/Access.ts"
import { Caller } from "../Policy.ts"

const isOwner = (to: string): boolean => to.startsWith("[")

/** An owner that no id can equal, not even for a caller without claims. */
const exactly = (caller: Caller["Service"]): string => {
  const owner = Caller.ownerOf(caller)
  return isOwner(owner) ? owner : JSON.stringify([null, null, owner])
}

/** An id means a caller in the publisher's own tenant. Outside a call, `to` stays as it is. */
export const recipientOf = Effect.fnUntraced(function* (
  to: string | undefined,
  isBroadcast: boolean
): Effect.fn.Return<string | undefined> {
  const publisher = Option.getOrUndefined(yield* Effect.serviceOption(Caller))
  if (publisher === undefined) return to
  if (to === undefined) return !isBroadcast && (yield* HasOwnedData) ? exactly(publisher) : to
  const isInTenant = Caller.tenantOf(publisher) !== undefined && !isOwner(to)
  return isInTenant || to === publisher.id ? exactly({ ...publisher, id: to }) : to
})

export const receives = (caller: Caller["Service"], to: string): boolean =>
  to === (isOwner(to) ? exactly(caller) : caller.id)
