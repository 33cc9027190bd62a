"""An invented library for fine-tuning, which the demo serves."""
