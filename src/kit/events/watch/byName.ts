/** The `watch` of dist/client.js, which has no event to be given. It must work in a browser. */
import { DateTime, Stream } from "effect"
import type { Link } from "../../internal/seams.ts"
import { EventsError } from "../EventsError.ts"
import { overOperations } from "./Connection.ts"
import { type Contract, watch, type WatchOptions } from "./Watch.ts"

export const byName =
  (events: ReadonlyArray<Contract>) =>
  (link: Extract<Link, { _tag: "Operations" }>) =>
  (name: string, args?: unknown, options?: WatchOptions): Stream.Stream<unknown, unknown> => {
    const event = events.find((it) => it.name === name)
    if (!event) return Stream.fail(EventsError.of("NotFound", `There is no event "${name}".`))
    // Its users may not have Effect, and so no `DateTime`.
    return Stream.map(watch(overOperations(link), event, args, options), (it) =>
      it._tag === "Gap" ? it : { ...it, timestamp: DateTime.toDate(it.timestamp) }
    )
  }
