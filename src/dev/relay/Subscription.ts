import { record } from "../../kit/internal/json.ts"
import { listChanged } from "./Lists.ts"
import { type Fields, type Message, type Request, SUBSCRIPTION_KEY } from "./messages.ts"

const LISTEN = "subscriptions/listen"
const ACKNOWLEDGED = "notifications/subscriptions/acknowledged"

/** A request whose reply has no end. To its client it is one stream, whichever server feeds it. */
export class Subscription {
  readonly #request: Request
  #isAcknowledged = false
  #cursor: unknown

  static isOpenedBy({ method }: Request): boolean {
    return method === LISTEN || method === "events/stream"
  }

  constructor(request: Request) {
    this.#request = request
  }

  /** The request for the next server. Events go on from the last one that the client has. */
  get request(): Request {
    const { params } = this.#request
    return this.#cursor === undefined
      ? this.#request
      : { ...this.#request, params: { ...params, cursor: this.#cursor } }
  }

  get isForLists(): boolean {
    return this.#request.method === LISTEN
  }

  /** What the client should get of a server's notification. */
  pass(message: Message): Message | undefined {
    if (message.method === ACKNOWLEDGED) return this.acknowledge()
    this.#cursor = message.params?.["cursor"] ?? this.#cursor
    return message
  }

  /** Accepts all that was asked for, and only once: the next save may add the first prompt. */
  acknowledge(): Message | undefined {
    if (this.#isAcknowledged) return undefined
    this.#isAcknowledged = true
    return this.#notification(ACKNOWLEDGED, { notifications: this.#wanted })
  }

  /** The notification that a list has changed, if the client asked for it. */
  listChanged(kind: string): Message | undefined {
    return this.#wanted[`${kind}ListChanged`] === true
      ? this.#notification(listChanged(kind))
      : undefined
  }

  get #wanted(): Fields {
    return record(this.#request.params?.["notifications"])
  }

  #notification(method: string, params?: Fields): Message {
    return { method, params: { ...params, _meta: { [SUBSCRIPTION_KEY]: this.#request.id } } }
  }
}
