export { Refused } from "../remote/RemoteClient.ts"
export * as CallError from "../surface/CallError.ts"
export * as RpcToolClient from "./RpcToolClient.ts"
export * as RpcTools from "./RpcTools.ts"
