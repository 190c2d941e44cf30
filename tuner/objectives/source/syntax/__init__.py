"""One small syntax tree for all languages, and the flow of values through it."""
