"""The fix-file format: its phrases and conditions, and the facts that they test."""
