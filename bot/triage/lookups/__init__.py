"""What a language model or a coding agent may look up. Each only reads, is bounded, and sees only its `Library`."""
