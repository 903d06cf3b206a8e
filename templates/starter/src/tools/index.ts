// Every export is a tool that the server serves.
export { currentTime } from "./current-time.ts"
export { listTimeZones } from "./list-time-zones.ts"
