"""What a follow asks for, before anything is learned from papers."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["topic", "author", "category"]


@dataclass(frozen=True, slots=True)
class TopicSpec:
    """A topic, an author or a category. Only the name is needed."""

    name: str
    kind: Kind = "topic"
    description: str = ""
    aliases: tuple[str, ...] = ()  # other names of the same topic
    include: tuple[str, ...] = ()  # phrases that always match
    exclude: tuple[str, ...] = ()  # phrases that never do; they win over `include`
    categories: tuple[str, ...] = ()  # canonical category or archive ids; empty means any
    examples: tuple[str, ...] = ()  # ids of papers that define the topic
    liked: tuple[str, ...] = ()  # "More like this"
    disliked: tuple[str, ...] = ()  # "Not relevant"

    @property
    def papers(self) -> tuple[str, ...]:
        """The id of every paper that it learns from."""
        return self.examples + self.liked + self.disliked
