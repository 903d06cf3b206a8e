/** The statements behind a table's repository. Every value is bound, and every name is quoted. */
import { Array as Arr, Effect, Layer, Option, Predicate, Record, Schema } from "effect"
import { Statement } from "effect/sql"
import { HasOwnedData } from "../internal/Access.ts"
import { ToolRefusal } from "../ToolFailure.ts"
import { asPostgres, Database } from "./SqlDatabase.ts"
import type { Column, Table } from "./Table.ts"
import * as Values from "./values.ts"
import { refuseViolations } from "./violations.ts"

export { refuseViolations }

/** A piece of a WHERE clause, such as sql`due < ${today}`. `undefined` selects every row. */
export type Condition = Statement.Fragment | ToolRefusal | undefined

/** The options of `make`. */
export interface Options<Key, R> {
  /**
   * Confines every statement to the rows whose columns have these values, and gives them to new rows.
   *
   * @example
   * within: Caller.useSync((caller) => ({ owner: Caller.ownerOf(caller) }))
   */
  readonly within?: Effect.Effect<Readonly<Record<string, string | number>>, never, R>
  /** What `get`, `update` and `delete` fail with. A row outside `within` counts as missing. */
  readonly whenMissing?: (key: Key) => ToolRefusal
}

/**
 * Merge it into the layer of a repository that has `within`. An event that a call publishes then
 * reaches only that call's caller, unless it has a `to` or is declared with `broadcast`.
 */
export const privateEvents: Layer.Layer<never> = Layer.succeed(HasOwnedData, true)

/** One page of rows. `nextCursor` leads to the next page, and the last page has none. */
export interface Page<Row> {
  readonly items: ReadonlyArray<Row>
  readonly nextCursor?: string
}

type Result<A, R> = Effect.Effect<A, ToolRefusal, R>
type Compare<Row> = <K extends keyof Row & string>(field: K, value: Row[K] | undefined) => Condition

/** Reads and writes the rows of one table, as `make` returns it. */
export interface Repository<Row, Key, R> {
  readonly insert: (values: Partial<Row>) => Result<Row, R>
  readonly find: (key: Key) => Result<Option.Option<Row>, R>
  readonly get: (key: Key) => Result<Row, R>
  /** Changes the fields that are given, except those of the key. */
  readonly update: (changes: Key & Partial<Row>) => Result<Row, R>
  /** Gives the row as it was. */
  readonly delete: (key: Key) => Result<Row, R>
  /** Goes on from the key in the cursor, so the last page costs what the first does. */
  readonly page: (
    request: { readonly limit: number; readonly cursor?: string | undefined },
    conditions?: ReadonlyArray<Condition>
  ) => Result<Page<Row>, R>
  /** These select every row when the value is `undefined`. */
  readonly equals: Compare<Row>
  readonly atLeast: Compare<Row>
  readonly atMost: Compare<Row>
  /** Each word of `text` is somewhere in one of the fields, in any letter case. */
  readonly contains: (fields: ReadonlyArray<keyof Row & string>, text?: string) => Condition
}

type Fields = Readonly<Record<string, unknown>>

const Cursor = Schema.StringFromBase64Url.pipe(
  Schema.decodeTo(Schema.fromJsonString(Schema.JsonObject))
)
const encodeCursor = Schema.encodeUnknownSync(Cursor)
const decodeCursor = Schema.decodeOption(Cursor)

const isRefusal = (value: unknown): value is ToolRefusal => value instanceof ToolRefusal

/**
 * Reads and writes one table of the `Database`.
 *
 * @example
 * const rows = yield* Repository.make(notesTable)
 * const page = yield* rows.page({ limit: 20 }, [rows.equals("isDone", false)])
 */
export const make = Effect.fnUntraced(function* <Row extends Key, Key extends object, R = never>(
  table: Table<Row, Key>,
  options: Options<Key, R> = {}
): Effect.fn.Return<Repository<Row, Key, R>, never, Database> {
  const sql = yield* Database
  const isPostgres = asPostgres(sql) !== undefined
  const {
    within = Effect.succeed({}),
    whenMissing = () =>
      ToolRefusal.refuse(`There is no such row in ${table.name}.`, { hint: "Check the key." })
  } = options

  const text = sql.literal
  const columns = Record.map(table.columns as Record<string, Column>, (column, field) => {
    const { name, type } = Predicate.isString(column) ? { name: field, type: column } : column
    return { quoted: Values.quote(name), type }
  })
  const keyFields = Object.keys(table.key.fields)
  const isKey = Schema.is(table.key)
  const keyOf = (row: object) => Record.filter(row as Fields, (_, it) => keyFields.includes(it))

  const name = text(Values.quote(table.name))
  const selected = text(
    Object.entries(columns)
      .map(
        ([field, { quoted, type }]) =>
          `${Values.selection(quoted, type, isPostgres)} AS ${Values.quote(field)}`
      )
      .join(", ")
  )
  // With the table's name, since in ORDER BY a bare name would mean the selected text.
  const keyColumns = keyFields.map((it) => `${Values.quote(table.name)}.${columns[it]!.quoted}`)
  const descending = text(keyColumns.map((column) => `${column} DESC`).join(", "))

  const bind = (field: string, value: unknown): Statement.Fragment | ToolRefusal => {
    const { type } = columns[field]!
    return Values.flawOf(field, value, type) ?? sql`${Values.toStored(value, type, isPostgres)}`
  }
  const compare =
    (operator: string) =>
    (field: string, value: unknown): Condition => {
      if (value === undefined) return undefined
      const { quoted } = columns[field]!
      if (value === null) return text(`${quoted} IS NULL`)
      const bound = bind(field, value)
      return isRefusal(bound) ? bound : sql`${text(`${quoted} ${operator}`)} ${bound}`
    }
  const equals = compare("=")
  const hasKey = (key: object) =>
    keyFields.map((field) => equals(field, (key as Fields)[field] ?? null))

  const unlessRefused = (parts: ReadonlyArray<Condition>) => {
    const refusal = parts.find(isRefusal)
    return refusal
      ? Effect.fail(refusal)
      : Effect.succeed(parts.filter((part) => Statement.isFragment(part)))
  }
  const confinement = Effect.map(within, (values) =>
    Object.entries(values).map(([column, value]) => ({
      quoted: Values.quote(column),
      value: sql`${value}`
    }))
  )
  const where = Effect.fnUntraced(function* (conditions: ReadonlyArray<Condition>) {
    const confined = (yield* confinement).map(
      ({ quoted, value }) => sql`${text(quoted)} = ${value}`
    )
    // The brackets keep an OR in a condition from escaping the confinement.
    const own = (yield* unlessRefused(conditions)).map((condition) => sql`(${condition})`)
    return sql.and([...confined, ...own])
  })
  /** The columns to write. A value for one of `within` gives way to the confinement's. */
  const assignments = Effect.fnUntraced(function* (values: object, fields: ReadonlyArray<string>) {
    const confined = yield* confinement
    const given = fields.filter(
      (field) =>
        (values as Fields)[field] !== undefined &&
        !confined.some(({ quoted }) => quoted === columns[field]!.quoted)
    )
    const bound = yield* unlessRefused(given.map((it) => bind(it, (values as Fields)[it])))
    return Arr.zipWith(given, bound, (field, value) => ({ quoted: columns[field]!.quoted, value }))
  })

  const run = (statement: Statement.Statement<Fields>, isDelete = false) =>
    Effect.map(refuseViolations(statement, { isDelete }), (rows) =>
      rows.map(
        (row) => Record.map(row, (it, field) => Values.fromStored(it, columns[field]!.type)) as Row
      )
    )
  const theOne = (key: Key, [row]: ReadonlyArray<Row>): Result<Row, never> =>
    row === undefined ? Effect.fail(whenMissing(key)) : Effect.succeed(row)

  const select = Effect.fnUntraced(function* (key: Key) {
    if (!isKey(key)) return []
    return yield* run(sql`SELECT ${selected} FROM ${name} WHERE ${yield* where(hasKey(key))}`)
  })
  const get = (key: Key) => Effect.flatMap(select(key), (rows) => theOne(key, rows))

  const after = (cursor: string | undefined): Condition => {
    if (!cursor) return undefined
    const key = Option.getOrUndefined(decodeCursor(cursor))
    const bound = isKey(key) && keyFields.map((field) => bind(field, (key as Fields)[field]))
    if (bound && bound.every((value) => Statement.isFragment(value)))
      return sql`(${text(keyColumns.join(", "))}) < (${sql.csv(bound)})`
    return ToolRefusal.refuse("This cursor is not valid.", {
      hint: "Pass the nextCursor of the previous page, or leave it out to start again."
    })
  }

  return {
    get,
    find: (key) => Effect.map(select(key), Arr.head),
    insert: Effect.fnUntraced(function* (values) {
      const all = [...(yield* assignments(values, Object.keys(columns))), ...(yield* confinement)]
      const names = text(all.map(({ quoted }) => quoted).join(", "))
      const row =
        all.length === 0
          ? text("DEFAULT VALUES")
          : sql`(${names}) VALUES (${sql.csv(all.map(({ value }) => value))})`
      return (yield* run(sql`INSERT INTO ${name} ${row} RETURNING ${selected}`))[0]!
    }),
    update: Effect.fnUntraced(function* (changes) {
      const given = yield* assignments(changes, Arr.difference(Object.keys(columns), keyFields))
      if (given.length === 0) return yield* get(changes)
      const set = sql.csv(given.map(({ quoted, value }) => sql`${text(quoted)} = ${value}`))
      const row = yield* where(hasKey(changes))
      return yield* theOne(
        changes,
        yield* run(sql`UPDATE ${name} SET ${set} WHERE ${row} RETURNING ${selected}`)
      )
    }),
    delete: Effect.fnUntraced(function* (key) {
      const row = yield* where(hasKey(key))
      return yield* theOne(
        key,
        yield* run(sql`DELETE FROM ${name} WHERE ${row} RETURNING ${selected}`, true)
      )
    }),
    page: Effect.fnUntraced(function* ({ cursor, limit }, conditions = []) {
      const chosen = yield* where([...conditions, after(cursor)])
      // One more than is asked for tells whether there is a next page.
      const rows = yield* run(
        sql`SELECT ${selected} FROM ${name} WHERE ${chosen} ORDER BY ${descending} LIMIT ${limit + 1}`
      )
      const items = rows.slice(0, limit)
      return rows.length > limit
        ? { items, nextCursor: encodeCursor(keyOf(items.at(-1)!)) }
        : { items }
    }),
    equals,
    atLeast: compare(">="),
    atMost: compare("<="),
    contains: (fields, search = "") => {
      const [operator, pattern] = isPostgres
        ? ["ILIKE", Values.likePattern]
        : ["GLOB", Values.globPattern]
      const inAnyField = (word: string) =>
        sql.or(
          fields.map((it) => sql`${text(`${columns[it]!.quoted} ${operator}`)} ${pattern(word)}`)
        )
      return (
        Values.flawOf("The search", search, "text") ??
        sql.and(search.split(/\s+/).filter(Boolean).map(inAnyField))
      )
    }
  }
})
