// Every export is a tool that the server serves.
export {}
