"""New arXiv papers on the topics you follow, by email and in Slack."""

__version__ = "0.1.0"
