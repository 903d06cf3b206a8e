import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { McpTestError } from "../../src/kit/testing/JsonRpcPeer.ts"
import type { Fields, McpConnection } from "../../src/kit/testing/McpConnection.ts"
import { checkApps } from "../../src/verify/checks/apps.ts"
import { cli, succeed } from "../support/cli.ts"
import { fixture } from "./support.ts"

const VIEW = { mimeType: "text/html;profile=mcp-app", text: "<!doctype html>" }
const LINK = { ui: { resourceUri: "ui://a/view.html" } }

const seen = (_meta: Fields, contents?: ReadonlyArray<Fields>) => {
  const readResource = () =>
    contents
      ? Effect.succeed(contents)
      : Effect.fail(new McpTestError({ reason: "ErrorResponse", message: "Not found" }))
  const checking = checkApps({ readResource } as unknown as McpConnection, [{ name: "a", _meta }])
  return Effect.runSync(checking)
    .map((finding) => finding.seen)
    .join()
}

it.each([
  [LINK, undefined, "cannot be read: Not found"],
  [{ "ui/resourceUri": "ui://a/view.html" }, undefined, "cannot be read"],
  [{ ui: { resourceUri: "https://example.com/view.html" } }, [VIEW], "no ui:// URI"],
  [{ ui: { resourceUri: 3 } }, [VIEW], "no ui:// URI"],
  [LINK, [], "no content"],
  [LINK, [{ ...VIEW, mimeType: "text/html" }], "MIME type is text/html"],
  [LINK, [{ ...VIEW, text: "" }], "no HTML"],
  [LINK, [{ ...VIEW, _meta: { ui: { csp: { frameDomains: "https://a.com" } } } }], "not a list"],
  [LINK, [{ ...VIEW, _meta: { ui: { csp: { connectDomains: ["a.com; x"] } } } }], "no origin"]
])("finds what is wrong with the link %j to %j", (meta, contents, fault) => {
  expect(seen(meta, contents)).toContain(fault)
})

it("takes a view in Base64, and a MIME type with spaces", () => {
  const blob = btoa(VIEW.text)
  expect(seen(LINK, [{ mimeType: "text/html; profile=mcp-app", blob }])).toBe("")
})

it("checks an app of the official SDK, which shows it only to clients with Apps", async () => {
  const server = [process.execPath, fixture("sound/official-app")]
  const { stdout } = await succeed(cli(["verify", "--json", "--", ...server]))
  expect(stdout).toMatch(/"app views"/)
})
