"""Reports drawn for a terminal, as JSON, and as pictures. Nothing here computes a figure."""
