"""The bot as a GitHub Action: one run for each event, with only a cache and a few artifacts kept between runs."""
