import { Effect } from "effect"
import { InvalidSetting, setting } from "../internal/settings.ts"

export interface Settings {
  /** How long a call waits for its task before it answers with the task's id. */
  readonly waitMillis: number
  /** How long a task is kept after its last change. */
  readonly ttlMillis: number
  /** The most unfinished tasks that one caller may have. */
  readonly limit: number
}

const MAX = 1e9

const read = Effect.fnUntraced(function* (
  name: string,
  fallback: number,
  minimum: number,
  noun: string
) {
  const text = yield* setting(name)
  const value = text === "" ? fallback : Number(text)
  if (value >= minimum && value <= MAX) return value
  return yield* InvalidSetting.of(name, `write a number of ${noun} from ${minimum} to ${MAX}.`)
})

const toMillis = Effect.map((seconds: number) => Math.round(seconds * 1000))

export const load: Effect.Effect<Settings, InvalidSetting> = Effect.all({
  waitMillis: toMillis(read("MCP_TASK_WAIT", 45, 0, "seconds")),
  ttlMillis: toMillis(read("MCP_TASK_TTL", 86_400, 1, "seconds")),
  limit: Effect.map(read("MCP_TASK_LIMIT", 250, 1, "tasks"), Math.floor)
})
