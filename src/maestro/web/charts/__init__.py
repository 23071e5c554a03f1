"""The geometry of the pictures. Widths are percentages, so that they fit any screen."""
