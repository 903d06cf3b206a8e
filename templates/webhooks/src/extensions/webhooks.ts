import { WebhookOperations } from "#kit/webhooks/operations"
import * as events from "../events/index.ts"

// Subscribing over REST and RPC, if the project has them. src/routes/webhooks.ts
// does the delivering.
export const webhooks = WebhookOperations.extension(events)
