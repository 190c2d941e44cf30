"""What a user asks for. Each job is a plan made of stages, and an answer read from the store."""
