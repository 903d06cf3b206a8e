export { Caller } from "./Policy.ts"
/** Checks for strings in a schema, such as dates, URLs and UUIDs. */
export * as Format from "./Format.ts"
/** Finds the user's project folder, wherever a client has started the server. */
export * as LaunchContext from "./LaunchContext.ts"
/** Asks the user or the client a question in the middle of a call. */
export * as McpAsk from "./McpAsk.ts"
/** Sends log messages to the client, and announces changed resources and lists. */
export * as McpNotify from "./McpNotify.ts"
/** Tells the client how far a slow call has got. */
export * as McpProgress from "./McpProgress.ts"
/** Declares prompts. Start with `McpPrompt.make`. */
export * as McpPrompt from "./McpPrompt.ts"
/** Declares resources. Start with `McpResource.make` or `McpResource.template`. */
export * as McpResource from "./McpResource.ts"
/** Runs a server over stdio. `McpGuard.run` does this for you. */
export * as McpStdio from "./McpStdio.ts"
/** Gives tools their handlers and scopes. Start with `McpToolkit.handler`. */
export * as McpToolkit from "./McpToolkit.ts"
/** Decides who may see and use each tool, resource and prompt. */
export * as Policy from "./Policy.ts"
export { Remediation } from "./ToolFailure.ts"
export { ResourceNotFound } from "./internal/mcpAccess.ts"
/** Puts the items together into a server. Start with `Server.make`. */
export * as Server from "./Server.ts"
/** Controls what is offered on each surface: MCP, REST, RPC and the command line. */
export * as Surface from "./Surface.ts"
/** The pipeline that every call of a tool goes through, on every surface. */
export * as ToolCall from "./ToolCall.ts"
/** Calls the server's tools in the same process, with typed results and failures. */
export * as ToolClient from "./ToolClient.ts"
/** Helps you write failures of your own that tell an agent what to do next. */
export * as ToolFailure from "./ToolFailure.ts"
/** Checks arguments against a JSON Schema, for example for unknown keys. */
export * as ToolInputSchema from "./ToolInputSchema.ts"
/** Turns Effect schemas into the JSON Schemas that clients get. */
export * as ToolJsonSchema from "./ToolJsonSchema.ts"
/** Builds results with `ok: true` or `ok: false`, for outcomes that an agent branches on. */
export * as ToolOutcome from "./ToolOutcome.ts"
export { ToolRefusal } from "./ToolFailure.ts"
