// Every export is a `Routes.make(...)` that the HTTP server serves beside /mcp.
export {}
