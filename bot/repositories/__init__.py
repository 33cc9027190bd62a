"""Keeps what is stored of a repository true to GitHub, for the server, the Action and `index` alike."""
