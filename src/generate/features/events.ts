import { addExport } from "../../project/source/indexFile.ts"
import { indexPath } from "../../project/source/itemKinds.ts"
import { renderFolder } from "../templates.ts"
import { NODE_PLATFORM } from "../versions.ts"
import { addExtension } from "./edits.ts"
import type { Feature } from "./Feature.ts"

export const events: Feature = {
  name: "events",
  description: "Tell clients when something happens, by poll and stream",
  kit: ["events", "events/watch", "events/testing", "extension"],
  // The docs read a source of events with it.
  packages: NODE_PLATFORM,
  probe: { protocol: "2026-07-28" },
  plan: () => [
    ...renderFolder("events", {}, "generated"),
    addExtension("events"),
    addExport(indexPath("service"), "EventHub", "#kit/events")
  ],
  exampleNeedsProcess: true,
  example: () => [
    ...renderFolder("events-starter", {}, "generated"),
    addExport(indexPath("event"), "timerElapsed", "./timer-elapsed.ts"),
    addExport(indexPath("service"), "Timers", "./timers.ts"),
    addExport(indexPath("tool"), "startTimer", "./start-timer.ts")
  ],
  next: () => [
    'create-effect-mcp add-event order.placed --payload "total:number"',
    "Read docs/events.md"
  ]
}
