import { Effect } from "effect"
import type { Server } from "#kit"
import { McpHarness } from "#kit/testing"

/** A server with only the given items. */
export const serverOf = (items: Partial<Server.Server> = {}): Server.Server => ({
  name: "test",
  version: "1.0.0",
  tools: {},
  resources: {},
  prompts: {},
  services: {},
  extensions: {},
  ...items
})

export const serve = (items: Partial<Server.Server>, options?: McpHarness.Options) =>
  McpHarness.make(serverOf(items), options)

/** What a server that refuses to start says. */
export const refusal = (items: Partial<Server.Server>) =>
  Effect.map(Effect.flip(serve(items)), (error) => error.message)
