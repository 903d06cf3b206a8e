import { styleText } from "node:util"

type Format = Parameters<typeof styleText>[0]

/** `hasColors` exists only on a terminal, and honours NO_COLOR. */
const paint =
  (format: Format) =>
  (text: string): string =>
    process.stdout.hasColors?.() ? styleText(format, text) : text

export const bold = paint("bold")
export const dim = paint("dim")
export const green = paint("green")
export const red = paint("red")
export const yellow = paint("yellow")
export const cyan = paint("cyan")

export const indent = (text: string): string => text.replace(/^(?=.)/gm, "  ")

/** Text from a description or a server, which must not move the cursor or start a line of its own. */
export const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ").trim()

/** What the user might do now, under a heading. */
export const nextSteps = (steps: ReadonlyArray<string>): ReadonlyArray<string> =>
  steps.length === 0 ? [] : ["", bold("Next:"), ...steps.map(indent)]

export const duration = (millis: number): string =>
  millis < 1000 ? `${Math.round(millis)} ms` : `${(millis / 1000).toFixed(1)} s`

export const count = (amount: number, noun: string): string =>
  `${amount} ${noun}${amount === 1 ? "" : "s"}`

/** A line on stderr, for a command whose stdout carries a result or the protocol. */
export const note = (text: string): void => void process.stderr.write(`${text}\n`)
