import { ByteSize, Effect, Fiber, PartitionedSemaphore } from "effect"
import { HttpServerRequest, type HttpServerResponse } from "effect/http"
import { problem } from "./problem.ts"

type Request = HttpServerRequest.HttpServerRequest

/** A body above this size, or a chunked one, waits for its turn. Waiting, it takes no memory. */
const SMALL_BYTES = 64 * 1024
const LARGE_AT_ONCE = 16
/** A body has this long for each 4 MiB that the size limit allows. */
const SECONDS = 30

/**
 * Makes a function that reads a request's body within the limits of size, time and memory, and
 * gives the refusal if it cannot. Requests with different keys take turns.
 */
export const bodyReader = (
  maxBodySize: ByteSize.ByteSize
): ((
  request: Request,
  key: string
) => Effect.Effect<HttpServerResponse.HttpServerResponse | undefined>) => {
  const turns = PartitionedSemaphore.makeUnsafe<string>({ permits: LARGE_AT_ONCE })
  const seconds = SECONDS * Math.ceil(Number(maxBodySize) / 2 ** 22)
  const tooLarge = problem(413, `The body is larger than ${ByteSize.format(maxBodySize)}.`)
  const tooSlow = problem(408, `The body did not arrive within ${seconds} seconds.`, {
    connection: "close"
  })

  const read = (request: Request) =>
    request.arrayBuffer.pipe(
      Effect.provideService(HttpServerRequest.MaxBodySize, maxBodySize),
      Effect.match({
        onSuccess: () => undefined,
        onFailure: ({ reason }) =>
          reason._tag === "RequestParseError" && reason.reason === "BodyTooLarge"
            ? tooLarge
            : problem(400, "The body could not be read.")
      }),
      // Interrupting the read itself would close the connection before the refusal is sent.
      Effect.forkDetach({ startImmediately: true })
    )
  const inTime = Effect.timeoutOrElse({
    duration: seconds * 1000,
    orElse: () => Effect.succeed(tooSlow)
  })

  return Effect.fnUntraced(function* (request, key) {
    const length = Number(request.headers["content-length"])
    // Effect's MCP route would answer a body past the limit with 200 and a parse error.
    if (length > maxBodySize) return tooLarge
    if (length > SMALL_BYTES || "transfer-encoding" in request.headers) {
      return yield* inTime(turns.withPermit(key)(Effect.flatMap(read(request), Fiber.join)))
    }
    const reading = yield* read(request)
    // A small body mostly comes with its headers, and then needs no timer.
    yield* Effect.yieldNow
    return yield* reading.pollUnsafe() ?? inTime(Fiber.join(reading))
  })
}
