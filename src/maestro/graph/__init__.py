"""Nodes, totals and transcripts: what the reports share."""
