export * as FakeApi from "./FakeApi.ts"
