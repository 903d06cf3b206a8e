/** What every test client can do, and the list of protocol versions. */
export * as McpConnection from "./McpConnection.ts"
/** Runs the server inside a test, and calls it as a client would. Start with `McpHarness.make`. */
export * as McpHarness from "./McpHarness.ts"
/** Starts a built server, reads its lists, and checks that it stops. */
export * as McpProbe from "./McpProbe.ts"
/** Runs a server as a child process, to test exit codes, signals and stderr. */
export * as McpProcess from "./McpProcess.ts"
export { McpTestError } from "./JsonRpcPeer.ts"
/** Checks a list of tools for anything that clients would reject. */
export * as McpToolAudit from "./McpToolAudit.ts"
export { showHidden } from "./McpHarness.ts"
