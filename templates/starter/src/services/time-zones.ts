import { Context, DateTime, Effect, Layer, Schema } from "effect"

export class UnknownTimeZone extends Schema.TaggedError<UnknownTimeZone>()("UnknownTimeZone", {}) {}

export class TimeZones extends Context.Service<
  TimeZones,
  {
    /** The zone of the machine that runs the server. */
    readonly local: Effect.Effect<DateTime.TimeZone.Named>
    find(name: string): Effect.Effect<DateTime.TimeZone.Named, UnknownTimeZone>
    /** The names that contain `text`, in any letter case. */
    search(text: string): Effect.Effect<ReadonlyArray<string>>
  }
>()("services/TimeZones") {
  static readonly layer = Layer.succeed(TimeZones, {
    local: Effect.sync(DateTime.zoneMakeLocal),
    find: (name) =>
      Effect.mapError(DateTime.zoneMakeNamedEffect(name), () => new UnknownTimeZone()),
    search: (text) =>
      Effect.sync(() => {
        const wanted = text.trim().toLowerCase().replaceAll(" ", "_")
        return Intl.supportedValuesOf("timeZone").filter((name) =>
          name.toLowerCase().includes(wanted)
        )
      })
  })
}
