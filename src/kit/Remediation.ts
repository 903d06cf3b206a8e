import { Schema } from "effect"

/** What an agent should do next after a failure. */
export const Remediation = Schema.Struct({
  hint: Schema.String,
  suggestedTool: Schema.optionalKey(Schema.String),
  suggestedArgs: Schema.optionalKey(Schema.JsonObject)
})

export type Remediation = typeof Remediation.Type
