/** Whether each tool's link leads to a view that a client can show. */
import { Effect, Predicate } from "effect"
import { list, record } from "../../kit/internal/json.ts"
import { VIEW_MIME_TYPE } from "../../kit/internal/seams.ts"
import { someOf } from "../../kit/testing/audit/findings.ts"
import type { Fields, Listed, McpConnection } from "../../kit/testing/McpConnection.ts"
import { truncate } from "../../kit/ToolFailure.ts"
import type { Finding } from "../Report.ts"
import { finding } from "../rules.ts"
import { type Checking, summary } from "./run.ts"

export const uiOf = ({ _meta }: Fields): Fields => record(record(_meta)["ui"])

/** Clients still read the flat key of the extension's first version. */
export const viewUriOf = (tool: Fields): unknown =>
  uiOf(tool)["resourceUri"] ?? record(tool["_meta"])["ui/resourceUri"]

/** What a content security policy takes for a host. Anything else could add to the policy. */
export const isOrigin = (value: unknown): value is string =>
  Predicate.isString(value) &&
  /^(?:(?:(?:https?|wss?):\/\/)?(?:\*|(?:\*\.)?[a-z\d][a-z\d.-]*)(?::(?:\d+|\*))?(?:\/[^\s;,'"]*)?|(?:https?|wss?|data|blob):)$/i.test(
    value
  )

const CSP_KEYS = ["connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"]

const cspFaults = (csp: Fields): ReadonlyArray<string> =>
  CSP_KEYS.filter((key) => csp[key] !== undefined).flatMap((key) =>
    Array.isArray(csp[key])
      ? csp[key]
          .filter((each) => !isOrigin(each))
          .map((each) => `${key} holds ${truncate(JSON.stringify(each))}, which is no origin`)
      : `${key} is not a list`
  )

const contentFaults = (content: Fields | undefined): ReadonlyArray<string> => {
  if (content === undefined) return ["it has no content"]
  const { blob, mimeType, text } = content
  const html = Predicate.isString(blob) ? Buffer.from(blob, "base64").toString() : text
  const type = String(mimeType).replace(/[\s"]/g, "").toLowerCase()
  return [
    ...(type === VIEW_MIME_TYPE ? [] : [`its MIME type is ${truncate(String(mimeType))}`]),
    ...(Predicate.isString(html) && /<[a-z!]/i.test(html) ? [] : ["it holds no HTML"])
  ]
}

const checkView = (connection: McpConnection, uri: unknown, tools: string): Checking => {
  const about = (faults: ReadonlyArray<string>) =>
    `${tools} links to ${truncate(String(uri))}, but ${someOf(faults)}`
  const broken = (...faults: ReadonlyArray<string>) =>
    faults.length > 0 ? [finding("view-broken", about(faults))] : []
  if (!Predicate.isString(uri) || !uri.startsWith("ui://"))
    return Effect.succeed(broken("that is no ui:// URI"))
  return connection.readResource(uri).pipe(
    Effect.map(([first]) => {
      const content = first === undefined ? first : record(first)
      const faults = cspFaults(record(uiOf(content ?? {})["csp"]))
      return [
        ...broken(...contentFaults(content)),
        ...(faults.length > 0 ? [finding("view-csp-invalid", about(faults))] : [])
      ]
    }),
    Effect.catchIf(
      ({ reason }) => reason === "ErrorResponse",
      (error) => Effect.succeed(broken(`it cannot be read: ${summary(error)}`))
    )
  )
}

const visibilityFindings = (tool: Listed): ReadonlyArray<Finding> => {
  const { visibility = ["model"] } = uiOf(tool)
  const isValid =
    list(visibility).length > 0 &&
    list(visibility).every((each) => each === "model" || each === "app")
  const seen = `${truncate(tool.name)} has the visibility ${truncate(JSON.stringify(visibility))}`
  return isValid ? [] : [finding("view-visibility-invalid", seen)]
}

export const usesApps = (tool: Listed): boolean =>
  viewUriOf(tool) !== undefined || "visibility" in uiOf(tool)

/** A view that several tools share is read once. */
export const checkApps = (connection: McpConnection, tools: ReadonlyArray<Listed>): Checking => {
  const byUri = new Map<unknown, Array<string>>()
  for (const tool of tools) {
    const uri = viewUriOf(tool)
    if (uri !== undefined) byUri.set(uri, [...(byUri.get(uri) ?? []), truncate(tool.name)])
  }
  return Effect.map(
    Effect.forEach(byUri, ([uri, names]) => checkView(connection, uri, someOf(names)), {
      concurrency: 4
    }),
    (findings) => [...findings.flat(), ...tools.flatMap(visibilityFindings)]
  )
}
