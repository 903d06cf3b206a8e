import { Effect, type Scope } from "effect"
import { format } from "node:util"

type Listener = (text: string) => void

const CONSOLE_METHODS = ["log", "info", "debug", "dir", "table"] as const

const listeners = new Set<Listener>()
let restore = (): void => {}

// Test runners replace `console`, so it does not reach `process.stdout.write` and
// needs its own patch.
const patch = (): (() => void) => {
  const { write } = process.stdout
  const originals = Object.fromEntries(CONSOLE_METHODS.map((name) => [name, console[name]]))
  const tell = (text: string): void => listeners.forEach((listener) => listener(text))
  for (const name of CONSOLE_METHODS) {
    console[name] = (...args: ReadonlyArray<unknown>) => {
      tell(format(...args))
      Reflect.apply(originals[name]!, console, args)
    }
  }
  process.stdout.write = (...args: ReadonlyArray<unknown>): boolean => {
    tell(String(args[0]))
    return Reflect.apply(write, process.stdout, args)
  }
  return () => {
    process.stdout.write = write
    Object.assign(console, originals)
  }
}

/** Tells `listener` what this process writes to stdout, until the scope closes. */
export const watchStdout = (listener: Listener): Effect.Effect<void, never, Scope.Scope> => {
  const own: Listener = (text) => listener(text)
  return Effect.acquireRelease(
    Effect.sync(() => {
      if (listeners.size === 0) restore = patch()
      listeners.add(own)
    }),
    () =>
      Effect.sync(() => {
        listeners.delete(own)
        if (listeners.size === 0) restore()
      })
  )
}
