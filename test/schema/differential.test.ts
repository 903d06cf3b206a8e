import { Ajv2020 } from "ajv/dist/2020.js"
import fc from "fast-check"
import { expect, it } from "vitest"
import { anySchema, compile, smallValue } from "./support.ts"

const run = { seed: 7, numRuns: Number(process.env.PROPERTY_RUNS ?? 150) }
const values = fc.array(smallValue, { minLength: 25, maxLength: 25 })
const ajv = new Ajv2020({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  code: { optimize: false }
})

it("accepts what Ajv accepts, and no more unless it reports a looser schema", () => {
  const verdicts = { valid: 0, invalid: 0 }
  fc.assert(
    fc.property(anySchema, values, (schema, inputs) => {
      const validate = ajv.compile(schema)
      const { decodes, loosened, printed } = compile(schema, {
        closeObjects: false,
        fillDefaults: false
      })
      for (const input of [...inputs, printed.sample() ?? null]) {
        const valid = validate(input)
        if (!valid && loosened.length > 0) continue
        verdicts[valid ? "valid" : "invalid"]++
        expect(decodes(input), JSON.stringify(input)).toBe(valid)
      }
    }),
    run
  )
  expect(Math.min(verdicts.valid, verdicts.invalid)).toBeGreaterThan(500)
})

it("serves a schema that agrees with the decoder, and samples that decode", () => {
  fc.assert(
    fc.property(anySchema, values, (schema, inputs) => {
      const { decodes, printed, served } = compile(schema)
      const document = served()
      const validate = ajv.compile({ ...document.schema, $defs: document.definitions })
      for (const input of inputs)
        expect(validate(input), JSON.stringify(input)).toBe(decodes(input))
      for (const sample of [printed.sample(), printed.sample("required")]) {
        if (sample !== undefined) expect(decodes(sample), JSON.stringify(sample)).toBe(true)
      }
    }),
    run
  )
})
