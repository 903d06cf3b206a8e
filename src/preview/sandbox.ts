/** A view's document as a host serves it: under the policy that the Apps specification gives. */
import { list, record } from "../kit/internal/json.ts"
import { isOrigin } from "../verify/checks/apps.ts"
import type { ServedApp } from "./ServedApp.ts"

/** It leaves out `'self'`, which here would be the preview's own server. */
export const contentSecurityPolicy = ({ ui }: ServedApp): string => {
  const from = (key: string, ...always: ReadonlyArray<string>): string =>
    [...always, ...list(record(ui["csp"])[key]).filter(isOrigin)].join(" ") || "'none'"
  return [
    "sandbox allow-scripts allow-forms",
    "default-src 'none'",
    `script-src ${from("resourceDomains", "'unsafe-inline'")}`,
    `style-src ${from("resourceDomains", "'unsafe-inline'")}`,
    `img-src ${from("resourceDomains", "data:")}`,
    `media-src ${from("resourceDomains", "data:")}`,
    `font-src ${from("resourceDomains")}`,
    `connect-src ${from("connectDomains")}`,
    `frame-src ${from("frameDomains")}`,
    `base-uri ${from("baseUriDomains")}`,
    "form-action 'none'"
  ].join("; ")
}

/** Runs in the view, before its own code. Its text is copied there, so it may use nothing around it. */
const reportProblems = (): void => {
  const tell = (type: string, text: string) => parent.postMessage({ problem: { type, text } }, "*")
  addEventListener("error", ({ message }) => tell("error", message))
  addEventListener("unhandledrejection", ({ reason }) => tell("error", `Uncaught ${reason}`))
  addEventListener("securitypolicyviolation", ({ blockedURI, effectiveDirective }) =>
    tell("blocked", `${blockedURI} (${effectiveDirective})`)
  )
}

export const withReporter = ({ html }: ServedApp): string =>
  html.replace(
    /^(\s*<!doctype[^>]*>)?/i,
    (doctype) => `${doctype}<script>(${reportProblems})()</script>`
  )
