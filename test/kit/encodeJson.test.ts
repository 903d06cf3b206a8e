import { expect, it } from "@effect/vitest"
import { Effect, Option, Schema } from "effect"
import { encodeJson } from "../../src/kit/internal/encoding.ts"

class Money {
  readonly cents = 5n
}

const row = {
  at: new Date(0),
  id: 9007199254740993n,
  price: new Money(),
  gone: undefined,
  blob: Buffer.from("hi"),
  tags: new Set(["a"]),
  sizes: new Map([["s", Infinity]]),
  list: [undefined]
}
const json = {
  at: "1970-01-01T00:00:00.000Z",
  id: "9007199254740993",
  price: { cents: "5" },
  blob: "aGk=",
  tags: ["a"],
  sizes: [["s", "Infinity"]],
  list: [null]
}

class Page extends Schema.Class<Page>("Page")({ row: Schema.Unknown, size: Schema.BigInt }) {}
const Tree: Schema.Codec<unknown> = Schema.Struct({
  row: Schema.Unknown,
  next: Schema.optionalKey(Schema.suspend(() => Tree))
})
const Rows = Schema.Array(Schema.Record(Schema.String, Schema.Unknown))

const cases: ReadonlyArray<readonly [string, Schema.Codec<unknown, unknown>, unknown, unknown]> = [
  ["Unknown", Schema.Unknown, row, json],
  ["Any", Schema.Any, row, json],
  ["ObjectKeyword", Schema.ObjectKeyword, row, json],
  [
    "rows, beside an undeclared field",
    Schema.Struct({ rows: Rows }),
    { rows: [row], secret: 1 },
    { rows: [json] }
  ],
  ["a class", Page, new Page({ row, size: 1n }), { row: json, size: "1" }],
  ["an Option", Schema.Option(Schema.Unknown), Option.some(row), { _tag: "Some", value: json }],
  ["a union", Schema.NullOr(Schema.Tuple([Schema.Unknown])), [row], [json]],
  ["a recursive schema", Tree, { row: 1, next: { row } }, { row: 1, next: { row: json } }],
  ["a required key that is undefined", Tree, { row: undefined }, { row: null }],
  ["nothing", Schema.Unknown, undefined, null]
]

it.effect.each(cases)("sends an open value as JSON in %s", ([, schema, value, expected]) =>
  Effect.map(encodeJson(schema)(value), (sent) => expect(sent).toStrictEqual(expected))
)

it.effect("still refuses a value that does not fit what is declared", () =>
  Effect.gen(function* () {
    const encode = encodeJson(Schema.Struct({ id: Schema.String, row: Schema.Unknown }))
    const { message } = yield* Effect.flip(encode({ id: new Date(0), row }))
    expect(message).toMatch(/Expected string[^]*id/)
  })
)
