/** A `Request` does not say where it came from, so each host tells that in a way of its own. */

/** What @hono/node-server, Bun and Deno pass beside a request. */
interface Connection {
  readonly incoming?: { readonly socket?: { readonly remoteAddress?: string } }
  readonly requestIP?: (request: Request) => { readonly address: string } | null
  readonly remoteAddr?: { readonly hostname?: string }
}

const peers = new WeakMap<object, string | undefined>()

export const notePeer = (request: Request, second: unknown): void => {
  const host: Connection = Object(second)
  peers.set(
    request,
    host.incoming?.socket?.remoteAddress ??
      host.requestIP?.(request)?.address ??
      host.remoteAddr?.hostname
  )
}

export const peerOf = (request: object): string | undefined => peers.get(request)
