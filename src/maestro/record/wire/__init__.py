"""What model APIs send and answer, read from JSON data. Nothing here knows an HTTP client."""
