import { Effect, type Scope } from "effect"
import { once } from "node:events"
import type { Server } from "node:http"
import type { AddressInfo } from "node:net"
import type { UserError } from "./UserError.ts"

/** Has a server listen until the scope closes, and gives its port. Port 0 asks for a free one. */
export const listen = (
  server: Server,
  { host = "127.0.0.1", port }: { readonly host?: string; readonly port: number },
  refuse: (reason: string) => UserError
): Effect.Effect<number, UserError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: () => once(server.listen(port, host), "listening"),
      catch: (error) => refuse(Object(error).message)
    }),
    () => Effect.sync(() => server.close().closeAllConnections())
  ).pipe(Effect.map(() => (server.address() as AddressInfo).port))
