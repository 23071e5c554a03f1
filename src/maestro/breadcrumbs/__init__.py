"""Breadcrumb files, work sessions and the settings of the recorder."""
