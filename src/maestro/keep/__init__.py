"""Keeping work and handing it over: bundles, the archive, and forgetting."""
