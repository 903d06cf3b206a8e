// Every export is a resource that the server serves.
export {}
