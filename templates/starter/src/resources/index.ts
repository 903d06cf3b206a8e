// Every export is a resource that the server serves.
export { timeZone } from "./time-zone.ts"
export { timeZoneGuide } from "./time-zone-guide.ts"
