import { generateKeyPairSync } from "node:crypto"
import { expect, it } from "vitest"
import { secretReason } from "../../../src/kit/skills/build/secretReason.ts"

const reasonFor = (path: string, text = "") => secretReason([`/a/${path}`], Buffer.from(text))

it.each([".env", ".ENV.local", "prod.env", ".npmrc", "tls.key", "secrets.yaml", ".ssh/config"])(
  "takes %s for a secret",
  (path) => expect(reasonFor(path)).toBeDefined()
)

it.each([".env.example", "environment.md", "secrets.md", "keys.json", ".github/README.md"])(
  "lets %s pass",
  (path) => expect(reasonFor(path)).toBeUndefined()
)

it("finds a private key under any name, but not a public one or a mention", () => {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519")
  const pem = privateKey.export({ type: "pkcs8", format: "pem" }).toString()

  expect(reasonFor("a.txt", pem)).toBe("it holds a private key")
  expect(reasonFor("a.json", JSON.stringify({ pem }))).toBe("it holds a private key")
  expect(
    reasonFor("a.pem", publicKey.export({ type: "spki", format: "pem" }).toString())
  ).toBeUndefined()
  expect(reasonFor("a.md", "It starts with -----BEGIN PRIVATE KEY----- and so on.")).toBeUndefined()
})
