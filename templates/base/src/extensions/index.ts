// Every export is a `Server.Extension`: MCP middleware, or methods beyond the core protocol.
export {}
