import { once } from "node:events"
import type { AddressInfo, Server } from "node:net"

/** Starts a server on a free loopback port, and gives the port. */
export const listenOnLoopback = async (server: Server): Promise<number> => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  return (server.address() as AddressInfo).port
}
