import { McpEvents } from "#kit/events"
import * as index from "../events/index.ts"

export const events = McpEvents.extension(index)
