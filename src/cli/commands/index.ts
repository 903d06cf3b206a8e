// One line a command.
export { addFeature } from "./add-feature.ts"
export { verify } from "./verify.ts"
export { call } from "./call.ts"
export { connect } from "./connect.ts"
export { addTool } from "./add-tool.ts"
export { addResource } from "./add-resource.ts"
export { addPrompt } from "./add-prompt.ts"
export { addService } from "./add-service.ts"
