export * as FileStore from "./FileStore.ts"
export { WebhookReceiver } from "./WebhookReceiver.ts"
export * as Webhooks from "./Webhooks.ts"
