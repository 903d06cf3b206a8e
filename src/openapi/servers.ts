import { Predicate } from "effect"
import { isWebUrl } from "../kit/openapi/Exchange.ts"
import type { Servers } from "./document.ts"

/**
 * The first server that has a full address once its variables take their defaults.
 * A relative one starts at `base`.
 */
export const chooseServer = (servers: Servers, base: string | undefined): string | undefined => {
  const urls = servers
    .map(({ url, variables = {} }) =>
      url.replace(/\{([^{}]+)\}/g, (whole, name: string) => variables[name]?.default ?? whole)
    )
    .filter((url) => !/[{}]/.test(url))
    .map((url) => URL.parse(url.startsWith("//") && !base ? `https:${url}` : url, base))
    .filter(Predicate.isNotNull)
    .filter(isWebUrl)
  // Many list the same host twice, with plain HTTP first.
  const secure = urls.find((url) => url.href === urls[0]?.href.replace(/^http:/, "https:"))
  return (secure ?? urls[0])?.href.replace(/\/$/, "")
}
