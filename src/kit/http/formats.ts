import { ByteSize, Config, Effect, Option, Result } from "effect"
import { parseSwitch } from "../internal/settings.ts"
import { hostnameOf, isIPv6, isLoopback, webUrl } from "./hosts.ts"

/** How to read a setting. `parse` gives `undefined` for text that is not what is `expected`. */
export interface Format<A> {
  readonly expected: string
  readonly parse: (text: string) => A | undefined
}

/** The text of a variable. A blank one counts as unset, so that a copy of .env.example works. */
export const textOf = (name: string): Effect.Effect<string | undefined> =>
  Config.String(name).pipe(
    Config.withDefault(""),
    Effect.orDie,
    Effect.map((text) => text.trim() || undefined)
  )

export const integer = (minimum: number, maximum: number): Format<number> => ({
  expected: `a whole number from ${minimum} to ${maximum}`,
  parse: (text) => (/^\d+$/.test(text) && +text >= minimum && +text <= maximum ? +text : undefined)
})

export const oneOf = <A extends string>(words: ReadonlyArray<A>): Format<A> => ({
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

/** Names of scopes or claims. RFC 6749 allows no quote or backslash in a scope. */
export const names: Format<Array<string>> = {
  expected: "names without quotes, separated by spaces or commas",
  parse: (text) => (/[^\s!#-[\]-~]/.test(text) ? undefined : (text.match(/[^\s,]+/g) ?? undefined))
}

export const anyText: Format<string> = { expected: "text", parse: (text) => text }

export const address: Format<string> = {
  expected: "an address without a port, such as 127.0.0.1 or 0.0.0.0",
  parse: (text) => {
    const bare = text.replace(/^\[(.*)\]$/, "$1")
    // A link-local address ends with its interface, as in fe80::1%eth0.
    return isIPv6(bare.replace(/%[\w.-]+$/, "")) || /^[\w.-]+$/.test(bare) ? bare : undefined
  }
}

export const flag: Format<boolean> = {
  expected: "true or false",
  parse: (text) => Result.getOrUndefined(parseSwitch(text))
}

/** The router would take a colon or a star as a pattern. */
export const path: Format<`/${string}`> = {
  expected: "a path such as /api/mcp, other than /healthz",
  parse: (text) => {
    const segments = text.split("/").filter(Boolean)
    const isPlain = segments.every((segment) => /^(?!\.+$)[\w.~-]+$/.test(segment))
    return isPlain && segments.join() !== "healthz" ? `/${segments.join("/")}` : undefined
  }
}

export const publicUrl: Format<string> = {
  expected: "a URL such as https://mcp.example.com/mcp",
  parse: (text) => webUrl(text)?.href.replace(/\/+$/, "")
}

/** Kept as typed: an issuer is compared letter for letter. */
export const secureUrl: Format<string> = {
  expected: "an https URL, or an http one on loopback",
  parse: (text) => {
    const url = URL.parse(text)
    const isSecure =
      url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname))
    return isSecure && !url.username && !url.hash ? text : undefined
  }
}

export const hosts = listOf(
  "names such as mcp.example.com",
  (text) => webUrl(text)?.hostname ?? hostnameOf(text)
)

// A browser extension's origin has a scheme of its own, for which `URL` gives no origin.
export const origins = listOf("origins such as https://app.example.com", (text) =>
  /^[a-z][\w+.-]*:\/\/[^/*@?#]+\/?$/i.test(text)
    ? (webUrl(text)?.origin ?? text.toLowerCase().replace(/\/$/, ""))
    : undefined
)

export const size: Format<ByteSize.ByteSize> = {
  expected: "a number of bytes above 0, or a size such as 4MiB",
  parse: (text) => {
    const spelled = text.toUpperCase().replace("IB", "iB").replace("KB", "kB")
    return Option.getOrUndefined(ByteSize.fromString(spelled.replace(/\d$/, "$&B"))) || undefined
  }
}
