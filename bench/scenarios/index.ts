// One line a scenario.
export {}
