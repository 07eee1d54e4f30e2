"""Where papers come from: OAI-PMH, RSS, look-ups, files, affiliations."""
