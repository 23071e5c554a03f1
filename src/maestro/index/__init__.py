"""The index: what every file said, and what of it counts. It outlives the logs it was read from."""
