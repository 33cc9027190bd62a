"""The JSON API: its models, its routes and the OpenAPI document made from both."""
