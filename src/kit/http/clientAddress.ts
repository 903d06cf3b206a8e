import { Option, Result } from "effect"
import { NetAddress } from "effect/net"
import { isIP } from "./hosts.ts"

const isInternal = (text: string): boolean => {
  const parsed = Result.getOrUndefined(NetAddress.ipFromString(text))
  if (parsed === undefined) return false
  const ip = NetAddress.isIpv6Address(parsed)
    ? Option.getOrElse(NetAddress.fromIpv4Mapped(parsed), () => parsed)
    : parsed
  const isPrivate = NetAddress.isIpv4Address(ip)
    ? NetAddress.isPrivate(ip)
    : NetAddress.isUniqueLocal(ip)
  return isPrivate || NetAddress.isLoopback(ip)
}

const withoutPort = (hop: string): string =>
  hop.trim().replace(/^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/, "$1$2")

/**
 * Who sent a request, given the peer of its connection and its `X-Forwarded-For`. Each proxy adds
 * its own peer to that header, so it is read from the end, and only while the hops are internal.
 */
export const clientAddress = (peer: string | undefined, forwardedFor = ""): string | undefined => {
  let client = peer
  for (const hop of forwardedFor ? forwardedFor.split(",").map(withoutPort).toReversed() : []) {
    if (!isIP(hop) || (client !== undefined && !isInternal(client))) break
    client = hop
  }
  return client
}
