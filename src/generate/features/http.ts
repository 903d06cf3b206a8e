import { randomBytes } from "node:crypto"
import { parseDotenv } from "../../kit/dotenv.ts"
import * as Plan from "../../plan/Plan.ts"
import { appendLines } from "../../project/files/lineEnds.ts"
import { runScript } from "../../project/process/packageManager.ts"
import { renderFolder } from "../templates.ts"
import { NODE_PLATFORM } from "../versions.ts"
import { ignoreInGit } from "./edits.ts"
import type { Feature } from "./Feature.ts"

const AUTH_SETTINGS = ["MCP_AUTH", "MCP_AUTH_TOKEN", "MCP_AUTH_ISSUER"]

const randomSetting = (name: string): string => `${name}=${randomBytes(32).toString("hex")}`

/**
 * A token, so that the server works at once, unless the user has chosen how to authenticate. And the
 * secret with which replicas seal what a handler remembers.
 */
const addSecrets = Plan.edit(
  ".env",
  (text = "") => {
    const values = parseDotenv(text)
    const missing = [
      ...(AUTH_SETTINGS.some((name) => values[name]) ? [] : ["MCP_AUTH_TOKEN"]),
      ...(values["MCP_STATE_SECRET"] ? [] : ["MCP_STATE_SECRET"])
    ]
    return missing.length === 0 ? text : appendLines(text, missing.map(randomSetting))
  },
  { mode: 0o600, secret: true }
)

export const http: Feature = {
  name: "http",
  description: "Serve over Streamable HTTP too, with authentication",
  kit: ["http", "http/sessions", "http/guard", "http/testing", "testing/http"],
  entries: { http: "src/http.ts" },
  probe: { httpEntry: "http" },
  scripts: { "start:http": "rolldown -c && node dist/http.js --dotenv" },
  packages: NODE_PLATFORM,
  settings: [
    { name: "HOST", description: "The address to listen on", default: "127.0.0.1" },
    { name: "PORT", description: "The port to listen on", default: "3000" },
    { name: "MCP_PATH", description: "Where MCP is served", default: "/mcp" },
    {
      name: "MCP_PUBLIC_URL",
      description: "The URL that clients use, such as https://mcp.example.com/mcp"
    },
    {
      name: "MCP_ALLOWED_HOSTS",
      description: "Further names that clients reach the server by, separated by commas"
    },
    {
      name: "MCP_ALLOWED_ORIGINS",
      description: "The origins of web pages that may call it, separated by commas"
    },
    {
      name: "MCP_AUTH_TOKEN",
      description: "A long random secret that clients send; it holds every scope"
    },
    { name: "MCP_AUTH_ISSUER", description: "For OAuth: the issuer of the access tokens" },
    {
      name: "MCP_AUTH_SCOPES",
      description: "For OAuth: the scopes that a client asks for at its first sign-in"
    },
    {
      name: "MCP_AUTH_SCOPE_CLAIM",
      description: "For OAuth: the claim that holds the scopes, if it is not scope or scp"
    },
    {
      name: "MCP_AUTH_JWKS_URL",
      description: "For OAuth: the issuer's keys, if its metadata does not name them"
    },
    {
      name: "MCP_AUTH_AUDIENCE",
      description: "For OAuth: the audience of the tokens, if it is not the public URL"
    },
    {
      name: "MCP_AUTH_CLIENT_ID",
      description: "For opaque tokens: the client as which this server asks the issuer about them"
    },
    { name: "MCP_AUTH_CLIENT_SECRET", description: "For opaque tokens: that client's secret" },
    {
      name: "MCP_AUTH_INTROSPECTION_URL",
      description: "For opaque tokens: where to ask, if the issuer's metadata does not say"
    },
    { name: "MCP_AUTH", description: '"none" serves anyone who can reach the port' },
    {
      name: "MCP_STATE_SECRET",
      description: "Seals the state of a request that asks the user; the same on every replica"
    },
    {
      name: "MCP_STATE_TTL",
      description: "The seconds that a user has to answer the questions of a request",
      default: "1800"
    },
    { name: "MCP_MAX_BODY_SIZE", description: "The largest request body", default: "4MiB" },
    { name: "MCP_MAX_SESSIONS", description: "The most sessions that are kept", default: "5000" },
    {
      name: "MCP_RATE_LIMIT",
      description: "Requests a minute for each caller; 0 is no limit",
      default: "1200"
    },
    { name: "MCP_LOG_LEVEL", description: "debug, info, warn, error or none", default: "info" },
    {
      name: "OTEL_EXPORTER_OTLP_ENDPOINT",
      description: "An OpenTelemetry collector for traces, such as http://localhost:4318"
    }
  ],
  plan: ({ manifest }) => {
    const run = (script: string): string => runScript(manifest.options.packageManager, script)
    return [
      ...renderFolder("http", { start: run("start:http"), build: run("build") }, "generated"),
      ignoreInGit(".env"),
      addSecrets
    ]
  },
  next: ({ manifest }) => [
    `${runScript(manifest.options.packageManager, "start:http")}   serves http://127.0.0.1:3000/mcp`,
    "Clients send the header Authorization: Bearer <MCP_AUTH_TOKEN from .env>. See docs/http.md"
  ]
}
