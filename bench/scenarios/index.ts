// One line a scenario.
export { create } from "./create.ts"
export { calls, startup } from "./stdio.ts"
export { grow } from "./grow.ts"
export { verify } from "./verify.ts"
export { events } from "./events.ts"
export { shipping } from "./shipping.ts"
export { surfaces } from "./surfaces.ts"
export { openapi } from "./openapi.ts"
