// One line a feature.
export {}
export { cli } from "./cli.ts"
export { openapi } from "./openapi.ts"
