import { expect, it } from "vitest"
import { hasTinyReply } from "../../src/openapi/replySize.ts"

const mark = { type: "string", enum: ["X", "O"] }
const document = { Tree: { type: "object", properties: { parent: { $ref: "#/Tree" } } }, mark }

it.each([
  [{ $ref: "#/mark" }, true],
  [
    { properties: { ok: { type: "boolean" }, row: { type: "array", maxItems: 3, items: mark } } },
    true
  ],
  [{ type: "array", items: mark }, false],
  [{ type: "array", maxItems: 0, items: { type: "string" } }, false],
  [{ properties: { text: { type: "string" } } }, false],
  [{ properties: { mark }, additionalProperties: true }, false],
  [{ $ref: "#/Tree" }, false],
  [undefined, false]
])("knows whether a reply of %j is tiny", (schema, expected) => {
  const responses = { 200: { content: { "application/json": { schema } } } }
  expect(hasTinyReply(document, { responses })).toBe(expected)
})
