"""Who wants what, and when: subscribers, follows, schedules, the follows file."""
