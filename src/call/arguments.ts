/** Turns `key=value` words into arguments, typed by the schema that the server serves. */
import { Array as Arr, Effect, Option, Predicate } from "effect"
import { list, members, parseJson, record, typeOf } from "../kit/internal/json.ts"
import type { Fields } from "../kit/testing/McpConnection.ts"
import { fromText } from "../kit/ToolInputSchema.ts"
import { UserError } from "../UserError.ts"

const typesOf = (choices: ReadonlyArray<Fields>) =>
  new Set(
    choices.flatMap(
      (choice) => choice["type"] ?? (choice["enum"] ? list(choice["enum"]).map(typeOf) : "any")
    )
  )

const HOW_TO_WRITE: Readonly<Record<string, string>> = {
  boolean: "Write true or false",
  integer: `Write a whole number in decimal digits, up to ${Number.MAX_SAFE_INTEGER}`,
  number: "Write a decimal number, such as 1.5"
}

const typed = (
  key: string,
  text: string,
  choices: ReadonlyArray<Fields>,
  root: unknown,
  isItem = false
): unknown => {
  const types = typesOf(choices)
  const value = fromText(text, choices)
  if (value !== text || types.has("any") || types.has("string")) return value
  if (types.has("array") && !isItem) {
    const items = choices
      .filter((choice) => choice["type"] === "array")
      .flatMap((choice) => members(choice["items"], root))
    return [typed(key, text, items, root, true)]
  }
  throw new UserError({
    message: `${key} must be of type ${[...types].join(" or ")}, not ${JSON.stringify(text)}.`,
    fix: `${HOW_TO_WRITE[String([...types][0])] ?? "Write an object or an array as JSON"}. To send a value as it is, use --args.`
  })
}

const assign = (
  target: unknown,
  key: string,
  text: string,
  schemas: ReadonlyArray<Fields>,
  root: unknown,
  prefix = ""
): Fields => {
  const known = schemas.flatMap((schema) => Object.keys(record(schema["properties"])))
  // A dot nests, unless the parameter's own name has one.
  const [head = "", ...rest] = known.includes(key) ? [key] : key.split(".")
  const takesOthers =
    known.length === 0 ||
    schemas.some((schema) => schema["additionalProperties"] || schema["patternProperties"])
  if (!known.includes(head) && !takesOthers) {
    throw new UserError({
      message: `There is no parameter "${prefix}${head}".`,
      fix: `Choose from: ${[...new Set(known)].map((name) => prefix + name).join(", ")}`
    })
  }
  const choices = schemas
    .flatMap((schema) =>
      Object.hasOwn(record(schema["properties"]), head)
        ? [record(schema["properties"])[head]]
        : known.includes(head)
          ? []
          : [schema["additionalProperties"] || true]
    )
    .flatMap((schema) => members(schema, root))
  const current = Object.hasOwn(record(target), head) ? record(target)[head] : undefined
  if (rest.length > 0 && choices.length > 0 && choices.every(({ type }) => type === "array")) {
    throw new UserError({
      message: `${prefix}${head} is an array, so it has no field "${rest[0]}".`,
      fix: `Write each item as JSON, and repeat the key for more: '${prefix}${head}={"name":"value"}'`
    })
  }
  if (rest.length > 0)
    return {
      ...record(target),
      [head]: assign(current, rest.join("."), text, choices, root, `${prefix}${head}.`)
    }
  const value = typed(prefix + head, text, choices, root)
  return {
    ...record(target),
    [head]: Array.isArray(current) && Array.isArray(value) ? [...current, ...value] : value
  }
}

/** A prompt's arguments are all strings, so the values of a repeated key become one JSON array. */
export const joinRepeats = (pairs: ReadonlyArray<string>): ReadonlyArray<string> =>
  Object.entries(Arr.groupBy(pairs, (pair) => pair.slice(0, pair.indexOf("=") + 1))).flatMap(
    ([prefix, same]) =>
      prefix === "" || same.length === 1
        ? same
        : [prefix + JSON.stringify(same.map((pair) => pair.slice(prefix.length)))]
  )

/** The pairs go on top of the `--args` object. A key that is repeated adds to an array. */
export const parseArguments = (
  pairs: ReadonlyArray<string>,
  json: string | undefined,
  schema: unknown
): Effect.Effect<Fields, UserError> =>
  Effect.try({
    try: () => {
      const base = json === undefined ? {} : Option.getOrUndefined(parseJson(json.trim()))
      if (!Predicate.isObject(base))
        throw new UserError({
          message: "--args is not a JSON object.",
          fix: `For example: --args '{"city":"Oslo"}'`
        })
      return pairs.reduce((args, pair) => {
        const [, key, text] = /^([^=]+)=(.*)$/s.exec(pair) ?? []
        if (key === undefined || text === undefined)
          throw new UserError({
            message: `"${pair}" is not key=value.`,
            fix: 'Quote a value that has spaces: "city=New York"'
          })
        return assign(args, key.trim(), text, members(schema, schema), schema)
      }, base)
    },
    catch: (cause) =>
      cause instanceof UserError
        ? cause
        : new UserError({ message: `The arguments could not be read: ${cause}` })
  })
