"""What a question asks for, apart from the way it is put."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.resources import files
from itertools import pairwise

from notifier.answers.periods import Period, split_period
from notifier.errors import InputError
from notifier.topics import words

MAX_QUESTION = 500  # characters

PAPER_ID = re.compile(
    r"(?<!\w)(?<!\d\.)(\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z]+(?:-[a-z]+)?/\d{7})(?:v\d+)?(?!\d)",
    re.ASCII,
)

# Words that frame a question and say nothing of its subject.
_FRAME = """anyone anybody anything someone somebody something me us tell show give list please
    paper article preprint publication publish published arxiv work research researcher author study
    topic field area literature know known say said there way get got make made try tried look done
    doing approach method technique propose proposed one ones thing kind like really actually need
    want able possible exist available ever else he she his her him am let lot many good help
    don doesn didn isn aren t s ve re ll not no out up instead rather whats"""
# Words with which people ask for an overview. Beside a subject, they are left out too.
_NEWS = """new newest news latest recent recently lately happen happened happening going came come
    trend trending update highlight interesting important notable noteworthy main key top best big
    biggest major summary summarize summarise overview recap progress advance development result
    finding read reading worth miss missed catch current currently state art now far appear appeared
    announced posted released hot exciting idea theme direction changed people brief briefly"""
_OPEN_PROBLEMS = re.compile(r"(?i)\bopen (?:problem|question|challenge|issue)s?\b")
_DEFINITION = re.compile(r"(?i)\W*(?:what(?:['’]s| is| are)|explain|define|describe|how do)")


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    period: Period | None
    terms: tuple[str, ...]  # the stems of its subject; none in a general question
    pairs: tuple[tuple[str, str], ...]  # stems that stand side by side
    ids: tuple[str, ...]  # papers that it names
    wants_definition: bool  # "What is <the topic>?"


def read_question(text: str, topic_terms: frozenset[str], today: date) -> Question:
    """Raises InputError for a question that is empty or too long."""
    if len(text.strip()) > MAX_QUESTION:
        raise InputError(
            f"The question has {len(text.strip()):,} characters. Shorten it to {MAX_QUESTION}."
        )
    text = " ".join("".join(c for c in text if c.isprintable() or c.isspace()).split())
    if not any(char.isalnum() for char in text):
        raise InputError('The question is empty. Ask something like "What is new this week?"')
    ids = tuple(dict.fromkeys(PAPER_ID.findall(text)))
    period, rest = split_period(re.sub(rf"\S*{PAPER_ID.pattern}", " ", text), today)
    stems = words.terms(_OPEN_PROBLEMS.sub("challenges", rest))
    frame, news = _stems(_FRAME), _stems(_NEWS)
    said = [stem for stem in dict.fromkeys(stems) if stem not in frame or stem in topic_terms]
    subject = [stem for stem in said if stem not in news and stem not in topic_terms]
    only_the_topic = bool(said) and set(said) <= topic_terms
    # "State" and "key" ask for news when alone, but not in "hidden state" or "key exchange".
    pairs = [pair for pair in pairwise(stems) if set(pair) & set(subject)]
    return Question(
        text=text,
        period=period,
        terms=tuple(subject),
        pairs=tuple(dict.fromkeys(pairs)),
        ids=ids,
        wants_definition=only_the_topic and not period and bool(_DEFINITION.match(text)),
    )


def synonyms(stem: str) -> frozenset[str]:
    return _synonyms().get(stem, frozenset())


@cache
def _stems(text: str) -> frozenset[str]:
    return frozenset(words.terms(text))


@cache
def _synonyms() -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for line in files(__package__).joinpath("synonyms.txt").read_text("utf-8").splitlines():
        group = set(words.terms(line.partition("#")[0]))
        for stem in group:
            found[stem] |= group - {stem}
    return {stem: frozenset(others) for stem, others in found.items()}
