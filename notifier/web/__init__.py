"""The web door: topic pages, following by email, and the routes that other services call."""
