import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { TimeZones } from "../../src/services/time-zones.ts"

it.effect("searches as people write city names", () =>
  Effect.gen(function* () {
    const zones = yield* TimeZones

    expect(yield* zones.search("new york")).toEqual(["America/New_York"])
  }).pipe(Effect.provide(TimeZones.layer))
)
