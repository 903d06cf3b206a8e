// One line a feature.
export {}
