// One line a scenario.
export {}
export { create } from "./create.ts"
export { calls, startup } from "./stdio.ts"
export { grow } from "./grow.ts"
export { verify } from "./verify.ts"
