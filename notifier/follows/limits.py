"""How much one subscriber may ask for, through any door."""

MAX_NAME = 300  # characters of a topic, an author or a phrase
MAX_DESCRIPTION = 2000  # characters
MAX_FOLLOWS = 200  # per subscriber
MAX_PAPERS = 100  # per digest
DEFAULT_MAX_PAPERS = 20
MAX_PHRASES = 50  # in `include`, and in `exclude`
MAX_EXAMPLES = 100  # per topic
