// Every export is a prompt that the server serves.
export {}
