import * as Plan from "../../plan/Plan.ts"
import { render } from "../templates.ts"

/** What the tests of rest, rpc and cli call. Whichever of them comes first writes it. */
export const exampleServer: Plan.Edit = Plan.edit(
  "test/example.ts",
  (text) => text ?? render("surfaces/test/example.ts")
)
