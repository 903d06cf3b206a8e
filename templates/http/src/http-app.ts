import { McpHttp } from "#kit/http"
import * as routes from "./routes/index.ts"
import { server } from "./server.ts"

// Settings come from the environment: see .env.example. To check tokens your own way, add
// `verifier`: see docs/http.md.
export const app = McpHttp.make({ server, routes })
