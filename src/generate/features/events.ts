import { addExport } from "../../project/source/indexFile.ts"
import { indexPath } from "../../project/source/itemKinds.ts"
import type { Project } from "../../project/Project.ts"
import { renderFolder } from "../templates.ts"
import { NODE_PLATFORM } from "../versions.ts"
import type { Feature } from "./Feature.ts"

const exampleFiles = () => renderFolder("events-starter", {}, "generated")

/** The example gives way to an item of the user's with one of its names. Its timer needs a process. */
const getsExample = ({ manifest }: Project): boolean =>
  manifest.options.template === "starter" &&
  !manifest.features.includes("workers") &&
  !exampleFiles().some(({ path }) => path in manifest.generated)

export const events: Feature = {
  name: "events",
  description: "Tell clients when something happens, by poll and stream",
  kit: ["events", "events/watch", "events/testing", "extension"],
  // The docs read a source of events with it.
  packages: NODE_PLATFORM,
  probe: { protocol: "2026-07-28" },
  plan: (project) => [
    ...renderFolder("events", {}, "generated"),
    addExport("src/extensions/index.ts", "events", "./events.ts"),
    addExport(indexPath("service"), "EventHub", "#kit/events"),
    ...(getsExample(project)
      ? [
          ...exampleFiles(),
          addExport(indexPath("event"), "timerElapsed", "./timer-elapsed.ts"),
          addExport(indexPath("service"), "Timers", "./timers.ts"),
          addExport(indexPath("tool"), "startTimer", "./start-timer.ts")
        ]
      : [])
  ],
  next: () => [
    'create-effect-mcp add-event order.placed --payload "total:number"',
    "Read docs/events.md"
  ]
}
