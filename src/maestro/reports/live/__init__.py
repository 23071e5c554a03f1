"""Questions about work that is going on: the status line, the guard, and what is running."""
