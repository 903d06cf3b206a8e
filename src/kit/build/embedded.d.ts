// The imports that embedFiles.ts answers.

declare module "text:*" {
  const text: string
  export default text
}

declare module "bytes:*" {
  const bytes: Uint8Array
  export default bytes
}
