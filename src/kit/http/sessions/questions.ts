/**
 * In a session, a question is a request from the server, and its answer is a new POST. That answer
 * must reach the process that asked, which a proxy without session affinity does not ensure.
 */
import { Deferred, Effect, Option, Predicate, Stream } from "effect"
import { NO_WAY_BACK } from "../../internal/effectCore.ts"
import { type Node, record } from "../../internal/json.ts"
import { frame } from "./notifications.ts"
import type { Session } from "./Session.ts"

/** A proxy that picks among replicas seldom sends this many answers to the same one. */
const PINGS = 4
const WAIT_FOR_PINGS = "5 seconds"
/** The ids of a process's questions start with a UUID of its own. */
const TAGGED = /^[\da-f-]{36}\//

const SERVERLESS =
  "This server keeps no process between requests, so it can ask questions only on protocol version 2026-07-28, which this client does not use."
const NO_AFFINITY =
  "The client's answer would reach another replica of this server. Before protocol version 2026-07-28, a question needs a proxy with session affinity."

export interface Questions {
  /** A client's messages with the ids that Effect gave, or nothing if another process asked. */
  readonly receive: (messages: ReadonlyArray<Node>) => ReadonlyArray<Node> | undefined
  /** What to send in place of one of Effect's messages. `answer` replies for the client. */
  readonly send: (
    message: Node,
    session: Session,
    answer: (reply: Node) => Effect.Effect<unknown>
  ) => Stream.Stream<string> | undefined
}

export const isAnswer = (message: Node): boolean =>
  !("method" in message) && TAGGED.test(String(message["id"]))

export const make = (isServerless: boolean): Questions => {
  // Effect numbers questions from 0 in each process, so an answer could fit another's question.
  const prefix = `${crypto.randomUUID()}/`
  const awaited = new Map<unknown, Deferred.Deferred<void>>()

  /** Pings the client, and goes on with whether all its answers came here. */
  const tryWayBack = (then: (works: boolean) => Stream.Stream<string>) =>
    Stream.suspend(() => {
      const ids = Array.from({ length: PINGS }, () => `${prefix}${crypto.randomUUID()}`)
      for (const id of ids) awaited.set(id, Deferred.makeUnsafe())
      const answered = Effect.forEach(ids, (id) => Deferred.await(awaited.get(id)!)).pipe(
        Effect.timeoutOption(WAIT_FOR_PINGS),
        Effect.map((answers) => then(Option.isSome(answers)))
      )
      return Stream.fromIterable(ids.map((id) => frame({ id, method: "ping" }))).pipe(
        Stream.concat(Stream.unwrap(answered)),
        Stream.ensuring(Effect.sync(() => ids.forEach((id) => awaited.delete(id))))
      )
    })

  return {
    receive: (messages) => {
      const ids = messages.filter(isAnswer).map(({ id }) => String(id))
      if (!ids.every((id) => id.startsWith(prefix))) return undefined
      return messages.map((message) => {
        const ping = awaited.get(message["id"])
        if (ping) Deferred.doneUnsafe(ping, Effect.void)
        const number = isAnswer(message) ? Number(String(message["id"]).slice(prefix.length)) : NaN
        return Number.isInteger(number) ? { ...message, id: number } : message
      })
    },

    send: (message, session, answer) => {
      const { id, method, params } = message
      if (method === "notifications/cancelled") {
        const requestId = `${prefix}${record(params)["requestId"]}`
        return Stream.make(frame({ method, params: { ...record(params), requestId } }))
      }
      if (method === undefined || !Predicate.isNumber(id)) return undefined
      const ask = Stream.make(frame({ ...message, id: `${prefix}${id}` }))
      const refuse = (why: string) =>
        Stream.fromEffectDrain(
          Effect.andThen(
            Effect.logWarning(why),
            answer({ id, error: { code: NO_WAY_BACK, message: why } })
          )
        )
      if (isServerless) return refuse(SERVERLESS)
      if (session.origin === "initialized here") return ask
      return tryWayBack((works) => (works ? ask : refuse(NO_AFFINITY)))
    }
  }
}
