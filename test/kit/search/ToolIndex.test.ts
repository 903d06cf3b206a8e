import * as fc from "fast-check"
import { expect, it } from "vitest"
import * as ToolIndex from "../../../src/kit/search/ToolIndex.ts"

const indexOf = (descriptions: Record<string, string>) =>
  ToolIndex.make(
    Object.entries(descriptions).map(([name, description]) => ({
      name,
      description,
      title: "",
      inputs: name === "updateCustomerAddress" ? "body postcode" : "",
      toolsets: [],
      isReadOnly: /^(get|list)/.test(name)
    }))
  )

const search = indexOf({
  create_invoice: "Create an invoice.",
  delete_invoice: "Delete an invoice.",
  list_invoices: "List the invoices.",
  list_invoice_line_items: "List the line items of an invoice.",
  updateCustomerAddress: "",
  login: "Start a session.",
  get_menu: "Das Menü des Cafés.",
  get_weather: "获取城市的天气预报"
})

it.each([
  ["please get rid of that bill", "delete_invoice"],
  ["which bills are there?", "list_invoices"],
  ["I want to make a new invoice", "create_invoice"],
  ["change the client's address", "updateCustomerAddress"],
  ["postcode", "updateCustomerAddress"],
  ["LIST_INVOICE_LINE_ITEMS", "list_invoice_line_items"],
  ["delete the invoce", "delete_invoice"],
  ["wether", "get_weather"],
  ["log in", "login"],
  ["cafe", "get_menu"],
  ["明天天气怎么样", "get_weather"]
])("%s finds %s first", (query, name) => {
  expect(search(query)[0]?.name).toBe(name)
})

it.each([
  ["add ana@example.com", "add_user"],
  ["add https://example.com", "add_url"],
  ["add report.pdf", "add_file"],
  ["add example.com", "add_domain"],
  ["add #urgent", "add_tag"]
])("tells from the value in %s that it needs %s", (query, name) => {
  const tools = { add_domain: "", add_user: "", add_url: "", add_file: "", add_tag: "" }
  expect(indexOf(tools)(query)[0]?.name).toBe(name)
})

it("answers a question with a tool that searches, even if it is not read-only", () => {
  const orders = indexOf({ post_orders: "Create an order.", post_orders_search: "Search orders." })
  expect(orders("where is the order?")[0]?.name).toBe("post_orders_search")
  expect(orders("order")[0]?.name).toBe("post_orders")
})

it("prefers what many tools are about, when the request names no object", () => {
  const tools = { delete_banner: "", delete_task: "", get_task: "", add_task: "", a: "", b: "" }
  expect(indexOf(tools)("get rid of it")[0]?.name).toBe("delete_task")
})

it("finds nothing for unknown words, and takes any text", () => {
  expect(search("the zebra")).toEqual([])
  expect(search("constructor __proto__ ".repeat(10_000))).toEqual([])
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (query) => search(query).length <= 8),
    { seed: 1 }
  )
})
