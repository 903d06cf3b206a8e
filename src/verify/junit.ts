import { Effect, Stream } from "effect"
import { Xml } from "effect/encoding"
import { printable } from "../printable.ts"
import { type Check, fails, type Finding, seenIn, type Suite } from "./Report.ts"

const element = (
  name: string,
  attributes: Record<string, string | number>,
  children: ReadonlyArray<Xml.Element | string>
): Xml.Element => ({
  name,
  attributes: Object.fromEntries(
    Object.entries(attributes).map(([key, value]) => [key, printable(String(value))])
  ),
  children: children.map((child) => (typeof child === "string" ? printable(child) : child))
})

const describe = (findings: ReadonlyArray<Finding>) =>
  findings
    .map(
      (each) =>
        `${each.level} ${each.id}: ${seenIn(each)}\nBreaks: ${each.breaks}\nFix: ${each.fix}`
    )
    .join("\n\n")

/**
 * One suite a transport and one test case a check.
 * Findings that do not fail the run are its output.
 */
export const junit = (suites: ReadonlyArray<Suite>, strict: boolean): Effect.Effect<string> => {
  const failing = (check: Check) => check.findings.filter((each) => fails(each, strict))
  const counts = (checks: ReadonlyArray<Check>) => ({
    tests: checks.length,
    failures: checks.filter((check) => failing(check).length > 0).length
  })
  const testCase = (classname: string) => (check: Check) => {
    const [first] = failing(check)
    const notes = check.findings.filter((each) => !fails(each, strict))
    return element("testcase", { classname, name: check.name }, [
      ...(first
        ? [
            element("failure", { type: first.id, message: seenIn(first) }, [
              describe(failing(check))
            ])
          ]
        : []),
      ...(notes.length > 0 ? [element("system-out", {}, [describe(notes)])] : [])
    ])
  }
  const root = element(
    "testsuites",
    { name: "verify", ...counts(suites.flatMap(({ checks }) => checks)) },
    suites.map(({ checks, name, stderr }) =>
      element("testsuite", { name, ...counts(checks) }, [
        ...checks.map(testCase(name)),
        ...(stderr ? [element("system-err", {}, [stderr])] : [])
      ])
    )
  )
  return Stream.fromIterable(Xml.toEvents(root)).pipe(
    Stream.pipeThroughChannel(Xml.encodeString()),
    Stream.mkString,
    Effect.map((xml) => `<?xml version="1.0" encoding="UTF-8"?>\n${xml}\n`),
    Effect.orDie
  )
}
