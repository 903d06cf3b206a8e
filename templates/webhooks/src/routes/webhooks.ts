import { Webhooks } from "#kit/webhooks"
import * as events from "../events/index.ts"

export const webhooks = Webhooks.routes(events)
