"""Answers to questions about a topic, drawn from its papers."""
