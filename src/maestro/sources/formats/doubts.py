"""Warnings that a source gives, and that the index takes back when another source knows better."""

CACHE_UNKNOWN = (
    "some spans do not say how much input was cached, so the cost of those calls is an upper bound"
)
