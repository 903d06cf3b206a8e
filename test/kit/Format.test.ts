import { fullFormats } from "ajv-formats/dist/formats.js"
import { Ajv } from "ajv"
import { Schema } from "effect"
import { expect, it } from "vitest"
import * as Format from "../../src/kit/Format.ts"

const texts = [
  ["", "1", "2024-02-29", "2023-02-29", "2024-13-01", "2024-1-1", "0001-01-01"],
  ["2024-02-29T23:59:59Z", "2024-02-29t01:02:03.456+05:30", "2024-02-29T01:02:03"],
  ["2024-02-30T00:00:00Z", "2024-02-29T24:00:00Z", "2024-02-29 01:02:03z"],
  ["https://example.com/a?b#c", "urn:isbn:1", "example.com", "/a", "https://example.com/a b"],
  ["123E4567-e89b-02d3-0456-426614174000", "123e4567e89b02d30456426614174000"]
].flat()

it.each([
  ["date", Format.isDate],
  ["date-time", Format.isDateTime],
  ["uri", Format.isUrl],
  ["uuid", Format.isUuid]
])("agrees with Ajv on %s", (format, check) => {
  const schema = Schema.String.check(check())
  const served = Schema.toJsonSchemaDocument(schema).schema
  expect(served).toEqual({ type: "string", format })
  const validate = new Ajv({ formats: fullFormats }).compile(served)
  expect(texts.filter(Schema.is(schema))).toEqual(texts.filter((text) => validate(text)))
})
