// Every export is a service whose `layer` is built once, for all handlers.
export {}
