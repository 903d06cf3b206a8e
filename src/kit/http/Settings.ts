import { ByteSize, Config, Data, Effect, LogLevel, Option, Redacted } from "effect"
import { isIPv6 } from "node:net"
import { truncate } from "../ToolFailure.ts"

/** Why the server cannot start. The message is all that its operator needs. */
export class StartError extends Data.TaggedError("StartError")<{ readonly message: string }> {}

interface Format<A> {
  readonly expected: string
  readonly parse: (text: string) => A | undefined
}

const TOKEN = /^[\x21-\x7E]+$/

export const isLoopback = (hostname: string): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)

const webUrl = (text: string): URL | undefined => {
  const url = /^https?:\/\/[^*@?#]+$/i.test(text) ? URL.parse(text) : null
  return url ?? undefined
}

/** The name in a `Host` header, or in a setting, as URLs spell it. */
export const hostnameOf = (host: string): string | undefined =>
  /^[^\s/\\]+$/.test(host)
    ? webUrl(`http://${isIPv6(host) ? `[${host}]` : host}`)?.hostname
    : undefined

const integer = (minimum: number, maximum: number): Format<number> => ({
  expected: `a whole number from ${minimum} to ${maximum}`,
  parse: (text) => (/^\d+$/.test(text) && +text >= minimum && +text <= maximum ? +text : undefined)
})

const oneOf = <A extends string>(words: ReadonlyArray<A>): Format<A> => ({
  expected: words.join(" or ").toLowerCase(),
  parse: (text) => words.find((word) => word.toLowerCase() === text.toLowerCase())
})

const listOf = (expected: string, parse: Format<string>["parse"]): Format<Array<string>> => ({
  expected: `${expected}, separated by commas and without wildcards`,
  parse: (text) => {
    const items = (text.match(/[^\s,]+/g) ?? []).map(parse)
    return items.every((item) => item !== undefined) ? items : undefined
  }
})

const anyText: Format<string> = { expected: "text", parse: (text) => text }

const address: Format<string> = {
  expected: "an address without a port, such as 127.0.0.1 or 0.0.0.0",
  parse: (text) => {
    const bare = text.replace(/^\[(.*)\]$/, "$1")
    return isIPv6(bare) || /^[\w.-]+$/.test(bare) ? bare : undefined
  }
}

const publicUrl: Format<string> = {
  expected: "a URL such as https://mcp.example.com/mcp",
  parse: (text) => webUrl(text)?.href.replace(/\/+$/, "")
}

/** Kept as typed: an issuer is compared letter for letter. */
const secureUrl: Format<string> = {
  expected: "an https URL, or an http one on loopback",
  parse: (text) => {
    const url = URL.parse(text)
    const isSecure =
      url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname))
    return isSecure && !url.username && !url.hash ? text : undefined
  }
}

const hosts = listOf(
  "names such as mcp.example.com",
  (text) => webUrl(text)?.hostname ?? hostnameOf(text)
)

// A browser extension's origin has a scheme of its own, for which `URL` gives no origin.
const origins = listOf("origins such as https://app.example.com", (text) =>
  /^[a-z][\w+.-]*:\/\/[^/*@?#]+\/?$/i.test(text)
    ? (webUrl(text)?.origin ?? text.toLowerCase().replace(/\/$/, ""))
    : undefined
)

const size: Format<ByteSize.ByteSize> = {
  expected: "a number of bytes above 0, or a size such as 4MiB",
  parse: (text) =>
    Option.getOrUndefined(ByteSize.fromString(/^\d+$/.test(text) ? `${text} B` : text)) || undefined
}

export interface Settings {
  readonly host: string
  readonly port: number
  /** What clients put before `/mcp`, when a proxy stands in front. */
  readonly publicUrl: string | undefined
  readonly allowedHosts: ReadonlyArray<string>
  readonly allowedOrigins: ReadonlyArray<string>
  readonly isAuthOff: boolean
  readonly token: Redacted.Redacted | undefined
  readonly oauth: OAuth | undefined
  readonly maxBodySize: ByteSize.ByteSize
  readonly maxSessions: number
  /** Requests a minute for each caller; 0 is no limit. */
  readonly rateLimit: number
  readonly logLevel: LogLevel.LogLevel
  readonly traces: "http/json" | "http/protobuf" | undefined
}

export interface OAuth {
  readonly issuer: string
  readonly jwksUrl: string | undefined
  /** The URL of `/mcp`, as clients see it. */
  readonly resource: string
  readonly audiences: ReadonlyArray<string>
}

/** Reads the environment, and reports everything that is wrong with it at once. */
export const load = Effect.fnUntraced(function* (options: {
  readonly hasVerifier: boolean
}): Effect.fn.Return<Settings, StartError> {
  const faults: Array<string> = []
  // A blank value counts as unset, so that a copy of .env.example works.
  const read = <A>(name: string, { expected, parse }: Format<A>) =>
    Effect.map(Effect.orDie(Config.String(name).pipe(Config.withDefault(""))), (raw) => {
      const text = raw.trim()
      if (text === "") return undefined
      const value = parse(text)
      const shown = truncate(text.replace(/\/\/.*@/, "//…@"))
      if (value === undefined) faults.push(`${name} must be ${expected}, but is "${shown}".`)
      return value
    })

  const host = (yield* read("HOST", address)) ?? "127.0.0.1"
  const port = (yield* read("PORT", integer(0, 65535))) ?? 3000
  const typedUrl = yield* read("MCP_PUBLIC_URL", publicUrl)
  const base = typedUrl?.replace(/(?<!\/)\/mcp$/, "")
  const isAuthOff = (yield* read("MCP_AUTH", oneOf(["none"]))) !== undefined
  const token = yield* read("MCP_AUTH_TOKEN", anyText)
  const issuer = yield* read("MCP_AUTH_ISSUER", secureUrl)
  const jwksUrl = yield* read("MCP_AUTH_JWKS_URL", secureUrl)
  const audience = yield* read("MCP_AUTH_AUDIENCE", anyText)
  const collector =
    (yield* read("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", publicUrl)) ??
    (yield* read("OTEL_EXPORTER_OTLP_ENDPOINT", publicUrl))
  const protocols = oneOf(["http/json", "http/protobuf"])
  const settings = {
    host,
    port,
    publicUrl: base,
    allowedHosts: (yield* read("MCP_ALLOWED_HOSTS", hosts)) ?? [],
    allowedOrigins: (yield* read("MCP_ALLOWED_ORIGINS", origins)) ?? [],
    isAuthOff,
    token: token === undefined ? undefined : Redacted.make(token),
    maxBodySize: (yield* read("MCP_MAX_BODY_SIZE", size)) ?? ByteSize.mebibytes(4),
    maxSessions: (yield* read("MCP_MAX_SESSIONS", integer(1, 1e6))) ?? 5000,
    rateLimit: (yield* read("MCP_RATE_LIMIT", integer(0, 1e9))) ?? 1200,
    logLevel: (yield* read("MCP_LOG_LEVEL", oneOf(LogLevel.values))) ?? "Info",
    traces:
      collector === undefined
        ? undefined
        : ((yield* read("OTEL_EXPORTER_OTLP_PROTOCOL", protocols)) ?? "http/json")
  }

  const hostname = hostnameOf(host) ?? host
  const ownUrl =
    base ?? (isLoopback(hostname) && port > 0 ? `http://${hostname}:${port}` : undefined)
  const rules: ReadonlyArray<readonly [isBroken: unknown, fault: string]> = [
    [token && !TOKEN.test(token), "MCP_AUTH_TOKEN must be ASCII without spaces."],
    [
      isAuthOff && (token ?? issuer),
      "MCP_AUTH=none contradicts MCP_AUTH_TOKEN and MCP_AUTH_ISSUER. Unset one or the other."
    ],
    [jwksUrl && !issuer, "MCP_AUTH_JWKS_URL needs MCP_AUTH_ISSUER, the iss claim of the tokens."],
    [
      issuer && !jwksUrl && !options.hasVerifier,
      "MCP_AUTH_ISSUER needs MCP_AUTH_JWKS_URL, where the issuer publishes its keys."
    ],
    [issuer && !ownUrl, "MCP_AUTH_ISSUER needs MCP_PUBLIC_URL, which is the tokens' audience."],
    [
      !isAuthOff && !(token ?? issuer ?? jwksUrl) && !options.hasVerifier,
      "No authentication is set. Set MCP_AUTH_TOKEN to a long random secret, or MCP_AUTH_ISSUER and MCP_AUTH_JWKS_URL for OAuth. MCP_AUTH=none serves anyone who can reach the port."
    ]
  ]
  // A value that could not be read would break these rules too, and mislead.
  if (faults.length === 0)
    faults.push(...rules.filter(([isBroken]) => isBroken).map(([, fault]) => fault))
  if (faults.length > 0) return yield* new StartError({ message: faults.join("\n") })

  const resource = `${ownUrl}/mcp`
  const audiences = audience ? [audience] : [resource, typedUrl ?? resource]
  return { ...settings, oauth: issuer ? { issuer, jwksUrl, resource, audiences } : undefined }
})
