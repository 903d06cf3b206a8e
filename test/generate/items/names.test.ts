import { Effect } from "effect"
import fc from "fast-check"
import { expect, it } from "vitest"
import { parseName, spell } from "../../../src/generate/items/names.ts"

it.each([
  ["getWeather", "get_weather"],
  ["get-weather", "get_weather"],
  [" Get  Weather ", "get_weather"],
  ["GET_WEATHER", "get_weather"],
  ["weather.get", "weather_get"],
  ["getHTTPStatus", "get_http_status"],
  ["listURLs", "list_urls"],
  ["s3_upload", "s3_upload"],
  ["S3Upload", "s3_upload"],
  ["GET_2FA_CODE", "get_2fa_code"]
])("spells %j as %s", (typed, snake) => {
  expect(Effect.runSync(parseName("tool", typed)).snake).toBe(snake)
})

it.each([
  ["", "start with a letter"],
  ["__proto__", "start with a letter"],
  ["2fa", "start with a letter"],
  ["../up", 'holds "/"'],
  ["größe", 'holds "ö"'],
  ["Index", "index.ts"],
  ["NUL", "Windows"],
  ["a".repeat(47), "over 46"]
])("refuses %j", (typed, reason) => {
  expect(Effect.runSync(Effect.flip(parseName("tool", typed))).message).toContain(reason)
})

it("gives names that are stable, and identifiers that a module can declare", () => {
  const word = fc.oneof(
    fc.stringMatching(/^[a-zA-Z][\w .-]{0,12}$/),
    fc.constantFrom("delete", "Class", "eval", "let")
  )
  fc.assert(
    fc.property(word, (typed) => {
      const names = spell(typed)
      expect(spell(names.snake)).toEqual(names)
      expect(spell(names.kebab)).toEqual(names)
      expect(
        () => new Function(`"use strict"; const ${names.camel} = 1, ${names.pascal} = 2`)
      ).not.toThrow()
    }),
    { seed: 1, numRuns: 300 }
  )
})
