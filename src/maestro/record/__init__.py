"""The recorder. It runs inside other people's programs, and never changes their results."""
