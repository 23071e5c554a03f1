"""Tables and traces for other systems."""
