/** Sends the requests of an imported API, and turns its replies into tool results. */
export * as ApiClient from "./ApiClient.ts"
/** Encodes the body of a request to an API, such as JSON or a form. */
export * as Body from "./Body.ts"
/** Says how an API's credentials are read and sent. */
export * as Credential from "./Credential.ts"
export { Digits } from "./exactNumbers.ts"
export { compact, compactWithoutFields } from "./listing/compact.ts"
/** Encodes a parameter of a request in another style than the default. */
export * as Parameter from "./Parameter.ts"
