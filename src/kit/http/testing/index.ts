export * as HttpHarness from "./HttpHarness.ts"
