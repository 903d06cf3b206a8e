import { Rest } from "#kit/rest"

// Every tool at POST /api/tools/<name>, described at /openapi.json and /docs. See docs/rest.md.
export const rest = Rest.routes()
