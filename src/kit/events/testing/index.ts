export * as EventWatch from "./EventWatch.ts"
