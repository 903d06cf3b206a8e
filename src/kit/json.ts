import { Predicate, Schema } from "effect"

export type JsonObject = Readonly<Record<string, unknown>>

export const parseJson = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Unknown))

export const isDeeperThan = (value: unknown, depth: number): boolean =>
  Predicate.isObjectOrArray(value) &&
  (depth === 0 || Object.values(value).some((child) => isDeeperThan(child, depth - 1)))
