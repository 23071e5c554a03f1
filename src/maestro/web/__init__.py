"""The web page: the same reports, drawn as HTML for a local server or for one offline file."""
