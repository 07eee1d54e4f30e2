"""An answer, as every door is given it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Part:
    """A sentence or a paragraph, and the papers it cites. The text is plain and untrusted."""

    text: str
    ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Answer:
    text: str  # the whole, with [id] marks
    citations: tuple[str, ...]  # best first; none when the papers hold no answer
    parts: tuple[Part, ...]
    written: bool = False  # by a model; otherwise the cited parts are quotations
    notice: str = ""  # why it is not written, although a model is set


def answer_of(parts: Iterable[Part], order: Sequence[str] = (), *, written: bool = False) -> Answer:
    """`order` holds the ids that the parts may cite, best first."""
    parts = tuple(parts)
    cited = {paper_id for part in parts for paper_id in part.ids}
    text = "\n\n".join(part.text + "".join(f" [{i}]" for i in part.ids) for part in parts)
    return Answer(text, tuple(i for i in order if i in cited), parts, written)
