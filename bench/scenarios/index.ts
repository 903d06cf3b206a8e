// One line a scenario.
export {}
export { create } from "./create.ts"
