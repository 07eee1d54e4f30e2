"""What a paper is about: index, matcher, catalogue, momentum, answers."""
