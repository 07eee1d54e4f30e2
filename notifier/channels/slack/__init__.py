"""Slack messages: their blocks, and posting them as the bot or to an incoming webhook."""
