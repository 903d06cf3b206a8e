/** Masks secrets in what the server hands to the loggers and the tracer of a host app. */
import {
  Cause,
  ConfigProvider,
  Context,
  Effect,
  Exit,
  Formatter,
  Logger,
  Record,
  References,
  Tracer
} from "effect"
import { redactor } from "../internal/secrets.ts"

/** Only what holds a secret is replaced, by its masked text. The rest keeps its structure. */
const makeMasks = (redact: (text: string) => string) => {
  const value = (given: unknown): unknown => {
    const text = typeof given === "string" ? given : Formatter.format(given)
    const masked = redact(text)
    return masked === text ? given : masked
  }
  const cause = (given: Cause.Cause<unknown>): Cause.Cause<unknown> => {
    const text = Cause.pretty(given)
    const masked = redact(text)
    return masked === text ? given : Cause.fail(masked)
  }
  return { value, cause }
}

type Masks = () => ReturnType<typeof makeMasks>

const maskLogger = (logger: Logger.Logger<unknown, unknown>, masks: Masks) =>
  Logger.make(({ cause, fiber, message, ...options }) => {
    const mask = masks()
    // A logger reads the annotations from the fiber.
    const annotations = Record.map(fiber.getRef(References.CurrentLogAnnotations), mask.value)
    const context = Context.add(fiber.context, References.CurrentLogAnnotations, annotations)
    return logger.log({
      ...options,
      message: Array.isArray(message) ? message.map(mask.value) : mask.value(message),
      cause: mask.cause(cause),
      fiber: Object.create(fiber, { context: { value: context } })
    })
  })

const maskTracer = (tracer: Tracer.Tracer, masks: Masks): Tracer.Tracer => ({
  ...tracer,
  span: (options) => {
    const span = tracer.span(options)
    const [attribute, end] = [span.attribute.bind(span), span.end.bind(span)]
    span.attribute = (key, value) => attribute(key, masks().value(value))
    span.end = (time, exit) =>
      end(time, Exit.isSuccess(exit) ? exit : Exit.failCause(masks().cause(exit.cause)))
    return span
  }
})

/** Gives the services to run the server with. */
export const masking: Effect.Effect<Context.Context<never>> = Effect.gen(function* () {
  const settings = { ...globalThis.process?.env }
  let current: ReturnType<Masks> | undefined
  const masks: Masks = () => (current ??= makeMasks(redactor(settings)))
  // A provider need not list its settings, so each is noted when the server reads it.
  const provider = yield* ConfigProvider.ConfigProvider
  const noting = ConfigProvider.make((path) =>
    Effect.map(provider.load(path), (node) => {
      const name = path.join("_")
      if (node?.value !== undefined && settings[name] !== node.value) {
        settings[name] = node.value
        current = undefined
      }
      return node
    })
  )
  const loggers = Array.from(yield* Logger.CurrentLoggers, (logger) => maskLogger(logger, masks))
  return Context.make(ConfigProvider.ConfigProvider, noting).pipe(
    Context.add(Logger.CurrentLoggers, new Set(loggers)),
    Context.add(Tracer.Tracer, maskTracer(yield* Tracer.Tracer, masks))
  )
})
