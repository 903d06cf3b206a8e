// Apart from #kit/webhooks, since the stdio server loads its extensions too.
export * as WebhookOperations from "./WebhookOperations.ts"
