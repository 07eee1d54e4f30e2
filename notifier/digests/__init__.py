"""What is sent: choosing papers, cards, the outbox."""
