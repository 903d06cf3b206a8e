// Every export is served as an event. `add-event` adds a line here.
export {}
