/** The client's end of JSON-RPC, with waits that always end. */
import { Data, Duration, Effect, Option, Predicate } from "effect"
import { type JsonObject, parseJson } from "../internal/json.ts"
import { truncate } from "../ToolFailure.ts"

export interface RpcError {
  readonly code: number
  readonly message: string
  readonly data?: unknown
}

/** Why a test client stopped waiting. */
export class McpTestError extends Data.TaggedError("McpTestError")<{
  readonly reason:
    | "BadList"
    | "EndlessList"
    | "ErrorResponse"
    | "Flooded"
    | "NotJsonRpc"
    | "ServerStopped"
    | "TimedOut"
  readonly message: string
  /** The server's error, for `ErrorResponse`. */
  readonly error?: RpcError
}> {}

/** What has arrived so far, with waits that always end. */
export interface Inbox<A> {
  readonly items: ReadonlyArray<A>
  readonly add: (item: A) => void
  /** Fails every wait, now and later, that the items so far do not meet. The first error stays. */
  readonly fail: (error: McpTestError) => void
  /** The first item from index `from` on that matches. `what` names it if the wait times out. */
  readonly wait: (
    what: string,
    matches: (item: A) => boolean,
    from?: number
  ) => Effect.Effect<A, McpTestError>
}

/**
 * Fails when `timeout` has passed.
 * It uses a real timer, because a test clock never moves by itself.
 */
export const deadline = (
  what: string,
  timeout: Duration.Input
): Effect.Effect<never, McpTestError> =>
  Effect.callback((resume) => {
    const millis = Duration.toMillis(timeout)
    const message = `Waited ${millis} ms for ${what}`
    const fail = () => resume(Effect.fail(new McpTestError({ reason: "TimedOut", message })))
    const timer = setTimeout(fail, millis)
    return Effect.sync(() => clearTimeout(timer))
  })

export const makeInbox = <A>(timeout: Duration.Input): Inbox<A> => {
  const items: Array<A> = []
  const waiters = new Set<() => void>()
  let failure: McpTestError | undefined
  return {
    items,
    add: (item) => {
      items.push(item)
      for (const check of waiters) check()
    },
    fail: (error) => {
      failure ??= error
      for (const check of waiters) check()
    },
    wait: (what, matches, from = 0) =>
      Effect.callback<A, McpTestError>((resume) => {
        let next = from
        const check = (): void => {
          while (next < items.length && !matches(items[next] as A)) next++
          if (next >= items.length && failure === undefined) return
          waiters.delete(check)
          resume(next < items.length ? Effect.succeed(items[next] as A) : Effect.fail(failure!))
        }
        waiters.add(check)
        check()
        return Effect.sync(() => waiters.delete(check))
      }).pipe(Effect.raceFirst(deadline(what, timeout)))
  }
}

/** A JSON object, such as the parameters or the result of a request. */
export type Fields = JsonObject

/** A JSON-RPC request, response or notification. */
export interface Message {
  readonly jsonrpc: "2.0"
  readonly id?: string | number | null
  readonly method?: string
  readonly params?: Fields
  readonly result?: Fields
  readonly error?: RpcError
}

/** The client's end of a JSON-RPC conversation, over any transport. */
export interface JsonRpcPeer {
  /**
   * Sends text as it is, for what a client should never send. Over stdio, end it with a newline.
   */
  readonly sendRaw: (text: string) => Effect.Effect<void, McpTestError>
  readonly send: (message: Omit<Message, "jsonrpc">) => Effect.Effect<void, McpTestError>
  readonly notify: (method: string, params?: Fields) => Effect.Effect<void, McpTestError>
  /** Sends a request, and leaves the wait for its response to the caller. */
  readonly startRequest: (
    method: string,
    params?: Fields
  ) => Effect.Effect<
    { readonly id: number; readonly response: Effect.Effect<Message, McpTestError> },
    McpTestError
  >
  /** The result of a request. An error response fails with the reason `ErrorResponse`. */
  readonly request: (method: string, params?: Fields) => Effect.Effect<Fields, McpTestError>
  /**
   * The first message from the server that matches, among those from index `from`
   * of `sentSoFar` on.
   */
  readonly awaitMessage: Inbox<Message>["wait"]
  readonly awaitOutboundMethod: (method: string) => Effect.Effect<Message, McpTestError>
  /** Every message that the server has sent. */
  readonly sentSoFar: Effect.Effect<ReadonlyArray<Message>>
}

/** What a transport calls. */
export interface Receiver {
  /** One line or event from the server. Anything but JSON-RPC fails every wait. */
  readonly receive: (text: string) => void
  readonly fail: (error: McpTestError) => void
}

const isMessage = (value: unknown): value is Message =>
  Predicate.isObject(value) && value["jsonrpc"] === "2.0"

export const strayOutput = (text: string): McpTestError =>
  new McpTestError({
    reason: "NotJsonRpc",
    message: `The server wrote something other than JSON-RPC to stdout: ${JSON.stringify(truncate(text))}`
  })

export const flood = (amount: string): McpTestError =>
  new McpTestError({ reason: "Flooded", message: `The server sent more than ${amount}` })

const MAX_STRAYS = 10_000

export const makePeer = (options: {
  readonly write: JsonRpcPeer["sendRaw"]
  readonly timeout: Duration.Input
  /** Merged into the `_meta` of every request and notification. */
  readonly meta?: Fields | undefined
  readonly onStray?: ((text: string) => void) | undefined
}): { readonly peer: JsonRpcPeer; readonly receiver: Receiver } => {
  const inbox = makeInbox<Message>(options.timeout)
  let nextId = 1
  let broken = false
  let strays = 0

  const send: JsonRpcPeer["send"] = (message) =>
    options.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
  const withMeta = (params: Fields = {}): Fields =>
    options.meta
      ? { ...params, _meta: { ...options.meta, ...(params["_meta"] as Fields) } }
      : params
  const startRequest: JsonRpcPeer["startRequest"] = (method, params) =>
    Effect.suspend(() => {
      const id = nextId++
      const isResponse = (message: Message) => message.id === id && message.method === undefined
      const response = inbox.wait(`the response to ${method}`, isResponse, inbox.items.length)
      return Effect.as(send({ id, method, params: withMeta(params) }), { id, response })
    })

  const peer: JsonRpcPeer = {
    sendRaw: options.write,
    send,
    notify: (method, params) => send({ method, params: withMeta(params) }),
    startRequest,
    request: Effect.fnUntraced(function* (method, params) {
      const { error, result } = yield* (yield* startRequest(method, params)).response
      if (!error) return result ?? {}
      const message = `${method} failed with ${error.code}: ${error.message}`
      return yield* new McpTestError({ reason: "ErrorResponse", message, error })
    }),
    awaitMessage: inbox.wait,
    awaitOutboundMethod: (method) => inbox.wait(method, (message) => message.method === method),
    sentSoFar: Effect.sync(() => [...inbox.items])
  }
  const receiver: Receiver = {
    receive: (text) => {
      if (broken || text.trim() === "") return
      const messages = [Option.getOrUndefined(parseJson(text))].flat()
      if (messages.every(isMessage)) messages.forEach(inbox.add)
      else if (options.onStray === undefined) receiver.fail(strayOutput(text))
      else if (++strays <= MAX_STRAYS) options.onStray(text)
      else receiver.fail(flood(`${MAX_STRAYS} lines that are not JSON-RPC`))
    },
    fail: (error) => {
      broken = true
      inbox.fail(error)
    }
  }
  return { peer, receiver }
}
