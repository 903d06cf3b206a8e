import { IpNetwork, NetAddress } from "effect/net"

/** From IANA's special-purpose registries: what is not globally reachable, and multicast. */
const NOT_PUBLIC = [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.0.0.0/24",
  "192.0.2.0/24",
  "192.88.99.0/24",
  "192.168.0.0/16",
  "198.18.0.0/15",
  "198.51.100.0/24",
  "203.0.113.0/24",
  "224.0.0.0/3",
  "2001::/23",
  "2001:db8::/32",
  "2002::/16",
  "3fff::/20"
].map(IpNetwork.fromStringUnsafe)

/** The rest of IPv6 is local, reserved, or stands for an IPv4 address that may be private. */
const GLOBAL_UNICAST = IpNetwork.fromStringUnsafe("2000::/3")

export const isPublicAddress = (address: NetAddress.IpAddress): boolean =>
  (NetAddress.isIpv4Address(address) || IpNetwork.contains(GLOBAL_UNICAST, address)) &&
  !NOT_PUBLIC.some((network) => IpNetwork.contains(network, address))
