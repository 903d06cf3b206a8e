/** A form for a tool's arguments, made from its input schema. */
import { element } from "../../kit/apps/view/element.ts"
import { list, type Node as Schema, record } from "../../kit/internal/json.ts"

interface Control {
  readonly node: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement
  /** The value of a control that is not empty. It throws for JSON that is not valid. */
  readonly read: () => unknown
  readonly type: string
}

const controlFor = (schema: Schema, value: unknown): Control => {
  const { default: fallback, type } = schema
  const placeholder =
    fallback === undefined ? "" : typeof fallback === "string" ? fallback : JSON.stringify(fallback)
  const choices = type === "boolean" ? [true, false] : list(schema["enum"])
  if (choices.length > 0) {
    const options = choices.map((choice, index) =>
      element("option", { value: String(index), selected: choice === value }, String(choice))
    )
    const node = element(
      "select",
      {},
      element("option", { value: "" }, placeholder && `${placeholder} (default)`),
      ...options
    )
    return { node, read: () => choices[Number(node.value)], type: String(type ?? "") }
  }
  if (type === "string") {
    const node = element("input", { value: String(value ?? ""), placeholder })
    return { node, read: () => node.value, type: String(schema["format"] ?? type) }
  }
  if (type === "number" || type === "integer") {
    const node = element("input", {
      type: "number",
      step: "any",
      value: String(value ?? ""),
      placeholder
    })
    return { node, read: () => node.valueAsNumber, type }
  }
  if (type === "array" && record(schema["items"])["type"] === "string") {
    const node = element("textarea", { rows: 4, value: list(value).join("\n"), placeholder })
    return { node, read: () => node.value.split("\n").filter(Boolean), type: "one on each line" }
  }
  const text = JSON.stringify(value, null, 2) ?? ""
  const node = element("textarea", {
    rows: 4,
    value: text,
    placeholder,
    spellcheck: false,
    className: "json"
  })
  return { node, read: () => JSON.parse(node.value), type: "JSON" }
}

/** Fills `fields`. Gives what reads them, which gives `undefined` after it has shown a mistake. */
export const showFields = (
  fields: HTMLElement,
  schema: Schema,
  input: Schema
): (() => Schema | undefined) => {
  const controls = Object.entries(record(schema["properties"])).map(([key, property]) => {
    const control = controlFor(record(property), input[key])
    const note = list(schema["required"]).includes(key) ? `${control.type}, required` : control.type
    const about = element("small", {}, String(record(property)["description"] ?? ""))
    const name = element("span", {}, element("code", {}, key), element("small", {}, note))
    control.node.name = key
    control.node.oninput = () => control.node.setCustomValidity("")
    return { ...control, key, label: element("label", {}, name, control.node, about) }
  })
  const none = element("p", { className: "muted" }, "This tool takes no arguments.")
  fields.replaceChildren(...(controls.length > 0 ? controls.map(({ label }) => label) : [none]))

  return () => {
    const values = { ...input }
    for (const { key, node, read } of controls) {
      try {
        values[key] = node.value === "" ? undefined : read()
      } catch (error) {
        node.setCustomValidity(`This is not JSON. ${Object(error).message}`)
        return void node.reportValidity()
      }
    }
    return values
  }
}
