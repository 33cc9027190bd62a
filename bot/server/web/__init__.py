"""The HTTP routes: the webhook, health and metrics, and the knowledge base."""
