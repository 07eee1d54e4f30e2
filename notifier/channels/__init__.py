"""How it is sent: email and Slack."""
