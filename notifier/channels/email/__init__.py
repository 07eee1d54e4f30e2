"""Email: rendering, and sending by SendGrid, by SMTP or into a folder."""
