export * as McpHttpClient from "./McpHttpClient.ts"
