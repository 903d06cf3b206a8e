export { Refused } from "../remote/RemoteClient.ts"
export * as CallError from "../surface/CallError.ts"
export * as Rest from "./Rest.ts"
export * as RestClient from "./RestClient.ts"
