import { ConfigProvider, Layer, Logger, References } from "effect"
import { FetchHttpClient, HttpMiddleware, UrlParams } from "effect/http"
import { OtlpSerialization, OtlpTracer } from "effect/observability"
import type { Server } from "../Server.ts"
import type { Settings } from "./Settings.ts"

/** Writes the lines of one turn of the event loop at once: a write for each took a tenth of a call. */
const toStderr = (format: Logger.Logger<unknown, string>): Logger.Logger<unknown, void> => {
  let batch = ""
  const flush = (): void => {
    if (batch !== "") process.stderr.write(batch)
    batch = ""
  }
  process.once("exit", flush)
  return Logger.map(format, (line) => {
    if (batch === "") setImmediate(flush)
    batch += `${line}\n`
  })
}

/** One JSON object a line on stderr; in a terminal, text. */
export const layerLogs = (): Layer.Layer<never> =>
  Layer.merge(
    Logger.layer([toStderr(process.stderr.isTTY ? Logger.formatLogFmt : Logger.formatJson)]),
    Layer.succeed(References.LogToStderr, true)
  )

/** Exports spans when a collector is set, and otherwise makes none. */
export const layerTraces = (
  { name, version }: Server,
  { traces }: Settings
): Layer.Layer<never> => {
  if (traces === undefined) return Layer.succeed(References.TracerEnabled, false)
  // OpenTelemetry's defaults, which Effect leaves to the environment.
  const defaults = ConfigProvider.fromUnknown({
    OTEL_TRACES_EXPORTER: "otlp",
    OTEL_SERVICE_NAME: name
  })
  return Layer.mergeAll(
    OtlpTracer.layerFromConfig({ resource: { serviceVersion: version } }),
    HttpMiddleware.layerTracerDisabledForUrls(["/healthz"]),
    // A careless client may put its token in the query, under any name.
    Layer.succeed(UrlParams.CurrentRedactedNames, [/^/])
  ).pipe(
    Layer.provide([
      ConfigProvider.layerAdd(defaults),
      FetchHttpClient.layer,
      traces === "http/json" ? OtlpSerialization.layerJson : OtlpSerialization.layerProtobuf
    ])
  )
}
