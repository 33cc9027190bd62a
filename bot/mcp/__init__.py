"""The pipeline and its look-ups as tools of the Model Context Protocol, for coding agents."""
