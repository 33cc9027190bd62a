"""What waits for a maintainer, and how replies were received."""
