"""Every command and flag. Handlers are named, not imported, so that start-up stays quick."""
