"""Maestro: a flight recorder and provenance tool for AI agents."""

__version__ = "1.0.0"
