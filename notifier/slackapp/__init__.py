"""The Slack door: the slash command, buttons, modals and the App Home."""
