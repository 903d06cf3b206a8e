/** Sends the user to the issuer, and receives the answer on loopback (RFC 8252). */
import { Deferred, Effect, type Scope } from "effect"
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { createServer } from "node:http"
import open from "open"
import { listen } from "../listen.ts"
import { UserError } from "../UserError.ts"

export interface Callback {
  readonly port: number
  /** The issuer must repeat it, so that no other page can answer in its place. */
  readonly state: string
  /** Waits for the query with which the browser comes back. */
  readonly answer: Effect.Effect<URLSearchParams, UserError>
}

export const openCallback = Effect.fnUntraced(function* (
  port: number
): Effect.fn.Return<Callback, UserError, Scope.Scope> {
  const state = randomUUID()
  const answer = yield* Deferred.make<URLSearchParams>()
  const server = createServer((request, response) => {
    const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ""))
    const isOurs = query.get("state") === state
    response.writeHead(isOurs ? 200 : 404, { "content-type": "text/plain", connection: "close" })
    if (!isOurs) return void response.end("This is not the sign-in that is being waited for.\n")
    response.once("close", () => Deferred.doneUnsafe(answer, Effect.succeed(query)))
    response.end("You can close this page and return to the terminal.\n")
  })
  const bound = yield* listen(
    server,
    { port },
    (reason) =>
      new UserError({
        message: `Cannot wait for the sign-in on port ${port}: ${reason}`,
        fix: "Stop what uses the port, or name another with --callback-port."
      })
  )
  return {
    port: bound,
    state,
    answer: Effect.timeoutOrElse(Deferred.await(answer), {
      duration: "5 minutes",
      orElse: () =>
        new UserError({
          message: "The sign-in was not finished within five minutes.",
          fix: "Run the command again. If the browser showed an error, that names the cause."
        })
    })
  }
})

/** The address is printed too, so a machine without a browser is no failure. */
export const openBrowser = (url: string): Effect.Effect<void> =>
  Effect.ignore(
    Effect.tryPromise(async () => {
      const program = process.env["BROWSER"]
      if (program === "none") return
      if (!program) return void (await open(url))
      const child = spawn(program, [url], { stdio: "ignore", detached: true })
      child.unref()
      await once(child, "spawn")
    })
  )
