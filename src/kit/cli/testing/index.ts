export * as CliHarness from "./CliHarness.ts"
