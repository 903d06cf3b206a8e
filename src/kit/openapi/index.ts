export * as ApiClient from "./ApiClient.ts"
export * as Body from "./Body.ts"
export * as Credential from "./Credential.ts"
export * as Parameter from "./Parameter.ts"
