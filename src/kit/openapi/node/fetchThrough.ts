/** One request through an HTTP proxy. Node's own support for that begins with version 22.21. */
import { once } from "node:events"
import * as http from "node:http"
import * as https from "node:https"
import { isIP, type Socket } from "node:net"
import { unescape } from "node:querystring"
import { Readable } from "node:stream"
import * as tls from "node:tls"

const failure = (code: string) => Object.assign(new Error(code), { code })

const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, "")

/** TLS names a server only by its DNS name. */
const serverName = (url: URL) => (isIP(hostOf(url)) ? "" : url.hostname)

const toProxy = (proxy: URL, options: http.RequestOptions) => {
  const login = `${unescape(proxy.username)}:${unescape(proxy.password)}`
  const authorization = `Basic ${Buffer.from(login).toString("base64")}`
  return (proxy.protocol === "https:" ? https : http).request({
    ...options,
    host: hostOf(proxy),
    port: proxy.port,
    // Node would check the proxy's certificate against the Host header.
    servername: serverName(proxy),
    // An agent of its own, which NODE_USE_ENV_PROXY does not send through the proxy once more.
    agent: false,
    headers: { ...options.headers, ...(login !== ":" && { "proxy-authorization": authorization }) }
  })
}

/** A TLS connection to the API, of which the proxy sees only the host and port. */
const tunnel = async (proxy: URL, url: URL, signal: AbortSignal | undefined) => {
  const path = `${url.hostname}:${url.port || 443}`
  const request = toProxy(proxy, { method: "CONNECT", path, headers: { host: path }, signal })
  const [answer, socket] = (await once(request.end(), "connect").catch((error) => {
    throw failure(`PROXY_${error.code}`)
  })) as [http.IncomingMessage, Socket]
  if (answer.statusCode === 200) {
    return tls.connect({ socket, host: hostOf(url), servername: serverName(url) })
  }
  socket.destroy()
  throw failure(`PROXY_${answer.statusCode}`)
}

const toResponse = (message: http.IncomingMessage, method: string): Response => {
  const { headersDistinct, statusCode: status = 502 } = message
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value])
  )
  if (method === "HEAD" || [204, 205, 304].includes(status)) {
    message.resume()
    return new Response(null, { status, headers })
  }
  const body = Readable.toWeb(message) as ReadableStream
  const isPacked = message.headers["content-encoding"] === "gzip"
  const unpacked = isPacked ? body.pipeThrough(new DecompressionStream("gzip")) : body
  return new Response(unpacked, { status, headers })
}

/** Follows no redirect. A fault of the proxy has a code that starts with `PROXY_`. */
export const fetchThrough = async (
  address: string,
  request: Request,
  signal: AbortSignal | undefined
): Promise<Response> => {
  const proxy = URL.parse(address.includes("://") ? address : `http://${address}`)
  if (proxy === null || !/^https?:$/.test(proxy.protocol)) throw failure("PROXY_IS_NO_HTTP_URL")
  const { method } = request
  const url = new URL(request.url)
  const body = Buffer.from(await request.arrayBuffer())
  const headers = {
    ...Object.fromEntries(request.headers),
    ...(body.length > 0 && { "content-length": body.length }),
    "accept-encoding": "gzip",
    host: url.host
  }
  const path = url.pathname + url.search
  const socket = url.protocol === "https:" ? await tunnel(proxy, url, signal) : undefined
  const outgoing = socket
    ? http.request({ method, path, headers, signal, createConnection: () => socket })
    : toProxy(proxy, { method, path: url.origin + path, headers, signal })
  const message = await new Promise<http.IncomingMessage>((resolve, reject) => {
    outgoing.on("response", resolve).on("error", (error: NodeJS.ErrnoException) => {
      const isProxyDown = !socket && /^(connect|getaddrinfo)$/.test(error.syscall ?? "")
      reject(isProxyDown ? failure(`PROXY_${error.code}`) : error)
    })
    outgoing.end(body)
  })
  return toResponse(message, method)
}
