import { HttpServerResponse, ProblemDetails } from "effect/http"
import { STATUS_CODES } from "node:http"

/** An RFC 9457 problem document. */
export const problem = (
  status: number,
  detail: string,
  headers: Readonly<Record<string, string>> = {}
): HttpServerResponse.HttpServerResponse =>
  ProblemDetails.toResponse({
    type: ProblemDetails.blankType,
    status,
    title: STATUS_CODES[status] ?? "Error",
    detail
  }).pipe(HttpServerResponse.setHeaders(headers))
