// One line a feature.
export { cli } from "./cli.ts"
export { openapi } from "./openapi.ts"
export { http } from "./http.ts"
export { rest } from "./rest.ts"
export { rpc } from "./rpc.ts"
export { events } from "./events.ts"
export { webhooks } from "./webhooks.ts"
