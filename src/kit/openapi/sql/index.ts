export { refreshTokens } from "./refreshTokens.ts"
