export * as FakeCallback from "./FakeCallback.ts"
