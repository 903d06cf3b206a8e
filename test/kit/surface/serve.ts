import { Effect, Logger } from "effect"
import type { Server } from "#kit"
import { HttpHarness } from "#kit/http/testing"
import { Rest } from "#kit/rest"
import { RpcTools } from "#kit/rpc"
import * as fixture from "./tools.ts"

/** A server with both features, in memory. */
export const serve = Effect.fnUntraced(function* (
  server: Server.Server = fixture.server,
  env: Record<string, string> = {}
) {
  const routes = { rest: Rest.routes(), rpc: RpcTools.routes() }
  const http = yield* Effect.provide(
    HttpHarness.make({ server, routes }, { env }),
    Logger.layer([])
  )
  const token = http.signIn({ id: "ada" })
  const send = (path: string, init: RequestInit = {}) =>
    Effect.promise(async () => {
      const response = await http.fetch(`${http.url}${path}`, {
        method: init.body === undefined ? "GET" : "POST",
        headers: { authorization: `Bearer ${token}` },
        ...init
      })
      return { status: response.status, headers: response.headers, text: await response.text() }
    })
  return { http, token, send }
})
