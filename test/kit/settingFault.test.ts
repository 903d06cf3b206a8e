import { Cause, Config, ConfigProvider, Effect } from "effect"
import { afterEach, expect, it, vi } from "vitest"
import { findSettingFault, settingFault } from "../../src/kit/internal/settings.ts"

afterEach(() => vi.unstubAllEnvs())

const faultOf = (config: Config.Config<unknown>) =>
  settingFault(Cause.die(Effect.runSync(Effect.flip(config.parse(ConfigProvider.fromEnv())))))

it("names a missing setting as the environment spells it", () => {
  vi.stubEnv("NOTES_DIR", "")
  expect(faultOf(Config.nested(Config.String("DIR"), "NOTES"))).toBe(
    "The setting NOTES_DIR is not set."
  )
})

it("says what an invalid setting should be, without its value", () => {
  vi.stubEnv("NOTES_URL", "hunter2")
  const line = "The setting NOTES_URL is not valid: Expected a valid URL string"
  expect(faultOf(Config.URL("NOTES_URL"))).toBe(line)
  expect(findSettingFault(`A log line\n${line}\n`)).toEqual({ line, name: "NOTES_URL" })
})

it("leaves other failures alone", () => {
  expect(settingFault(Cause.fail(new Error("No disk")))).toBeUndefined()
})
