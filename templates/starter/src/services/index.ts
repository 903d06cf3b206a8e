// Every export is a service whose `layer` is built once, for all handlers.
export { TimeZones } from "./time-zones.ts"
