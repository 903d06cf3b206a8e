import { Schema } from "effect"
import { Rpc } from "effect/rpc"
import { CallError } from "../surface/CallError.ts"

export const PATH = "/rpc"

/**
 * Payload and result pass as JSON, because the pipeline decodes and encodes, as it does for every
 * surface. The bytes are those of an rpc that is declared with the tool's own schemas.
 */
export const rpc = <const Streams extends boolean>(tag: string, stream: Streams) =>
  Rpc.make(tag, { payload: Schema.Any, success: Schema.Any, error: CallError, stream })
