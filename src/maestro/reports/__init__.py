"""Questions about recorded work, each answered with a typed report."""
