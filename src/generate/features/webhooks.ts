import { addExport } from "../../project/source/indexFile.ts"
import { renderFolder } from "../templates.ts"
import { addExtension, ignoreInGit } from "./edits.ts"
import type { Feature } from "./Feature.ts"

export const webhooks: Feature = {
  name: "webhooks",
  description: "Send and receive events as signed webhooks",
  needs: ["events", "http"],
  needsProcess: "It delivers events in the background, and keeps its subscriptions on disk.",
  kit: ["webhooks", "webhooks/operations", "webhooks/testing"],
  // Otherwise the server would deliver to the real subscriptions that the project has stored.
  probe: { env: { MCP_WEBHOOK_STORE: "memory" } },
  settings: [
    {
      name: "MCP_WEBHOOK_EXEMPT_ORIGINS",
      description: "Callback origins that need be neither https nor public, separated by commas"
    },
    {
      name: "MCP_WEBHOOK_STORE",
      description: 'The folder that keeps webhook subscriptions, or "memory"',
      default: ".data/webhooks"
    },
    {
      name: "MCP_WEBHOOK_MAX_PER_CALLER",
      description: "The most webhook subscriptions that one caller may hold",
      default: "100"
    }
  ],
  plan: () => [
    ...renderFolder("webhooks", {}, "generated"),
    addExport("src/routes/index.ts", "webhooks", "./webhooks.ts"),
    addExtension("webhooks"),
    // The store holds the subscribers' secrets.
    ignoreInGit(".data/")
  ],
  next: () => [
    "For a callback on this machine, set MCP_WEBHOOK_EXEMPT_ORIGINS. See docs/webhooks.md"
  ]
}
