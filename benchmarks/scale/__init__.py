"""Speed and scale, each beside its baseline. docs/scale.md has the method and the figures."""
