import { Data, type Effect, type Stream } from "effect"
import type { Caller } from "../Policy.ts"
import type { SurfaceCall } from "../surface/SurfaceCall.ts"

/** Where a command's tool runs: in this process, or on the server at `--url`. */
export interface Runner {
  readonly run: (call: SurfaceCall, input: unknown) => Effect.Effect<unknown, unknown, Caller>
  readonly stream: (call: SurfaceCall, input: unknown) => Stream.Stream<unknown, unknown, Caller>
}

/** Something went wrong with `--url`, and not with the tool. The message says it all. */
export class RemoteFault extends Data.TaggedError("RemoteFault")<{ readonly message: string }> {}
