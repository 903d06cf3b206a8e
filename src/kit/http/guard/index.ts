// Nothing here may import Effect or the server: the guards must be in place before either loads.
export * as HttpGuard from "./HttpGuard.ts"
