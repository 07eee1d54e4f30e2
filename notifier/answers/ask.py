"""Ask about a topic: the use case behind the page, `/papers ask` and `notifier ask`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from notifier.answers import llm, writing
from notifier.answers.answer import Answer, Part, answer_of
from notifier.answers.question import MAX_QUESTION, read_question
from notifier.answers.retrieval import retrieve
from notifier.clock import day_of
from notifier.errors import NotifierError
from notifier.papers.paper import Paper
from notifier.store import throttle
from notifier.topics import registry, words
from notifier.topics.library import Library
from notifier.topics.spec import TopicSpec

__all__ = ["MAX_QUESTION", "Answer", "Part", "ask"]

log = logging.getLogger(__name__)

_INSTEAD = "so this answer quotes the papers instead."


def ask(library: Library, spec: TopicSpec, question: str, now: datetime) -> Answer:
    """An answer from the topic's papers. With a model set, this waits up to `llm.TIMEOUT` for it.

    Raises InputError for an empty question, one over MAX_QUESTION characters, or one that names
    an impossible day. A model that fails raises nothing: the answer then has a notice.
    """
    today = day_of(now)
    whole = registry.resolved(spec, library.catalogue)
    names = [words.terms(name) for name in (spec.name, whole.name, *whole.aliases)]
    # An alias may hold a word that only some of the papers use, so it is not passed over.
    asked = read_question(question, frozenset(names[0] + names[1]), today)
    lead, quotes = retrieve(library, spec, names, asked, today)
    papers = [paper for paper, _ in quotes]
    parts = [Part(lead), *(Part(quote, (paper.id,)) for paper, quote in quotes)]
    quoted = answer_of(parts, [paper.id for paper in papers])
    if not papers or not library.settings.llm_url:
        return quoted
    if not _may_call(library, now):
        return replace(quoted, notice=f"The hourly limit of written answers is reached, {_INSTEAD}")
    try:
        return _written(library, writing.prompt(whole.name, asked.text, papers, today), papers)
    except NotifierError as error:
        # Anyone may read the notice, so the cause goes to the operator's log.
        log.warning("No written answer. %s", error)
        return replace(quoted, notice=f"The language model gave no usable answer, {_INSTEAD}")


def _may_call(library: Library, now: datetime) -> bool:
    limit = library.settings.llm_calls_per_hour
    with library.db.write() as conn:
        return throttle.allow(conn, "llm", limit, timedelta(hours=1), now)


def _written(library: Library, prompt: str, papers: Sequence[Paper]) -> Answer:
    reply = llm.complete(library.settings, writing.INSTRUCTIONS, prompt)
    if writing.declines(reply):
        none = Part("I found no answer to that in this topic's closest papers.")
        return answer_of([none], written=True)
    ids = [paper.id for paper in papers]
    answer = answer_of(writing.parts_of(reply, ids), ids, written=True)
    if not answer.citations:
        raise NotifierError(
            "The model cited none of the papers it was given. Try another NOTIFIER_LLM_MODEL."
        )
    return answer
