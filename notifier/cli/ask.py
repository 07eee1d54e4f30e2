"""`notifier ask`."""

from typing import Annotated

import typer

from notifier.cli.common import Json, Now, clock_at, opened, print_json, say, warn


def ask(
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Any topic, in quotes.")],
    question: Annotated[
        list[str],
        typer.Argument(metavar="QUESTION", help='Such as "What is new this week?"'),
    ],
    now: Now = None,
    as_json: Json = False,
) -> None:
    """Answer a question from a topic's papers, with citations."""
    from notifier.answers.ask import ask as answer_to
    from notifier.cli.naming import topic_spec
    from notifier.papers.ids import abs_url
    from notifier.papers.tex import readable
    from notifier.store import papers

    clock = clock_at(now)
    with opened() as library:
        answer = answer_to(library, topic_spec(library, topic), " ".join(question), clock())
        with library.db.read() as conn:
            cited = papers.by_pk(conn, papers.pks_of(conn, answer.citations).values())
    if answer.notice:
        warn(answer.notice)
    if as_json:
        print_json({"answer": answer.text, "citations": answer.citations})
        return
    say(answer.text)
    for paper in sorted(cited.values(), key=lambda paper: answer.citations.index(paper.id)):
        say(f"\n[{paper.id}] {readable(paper.title)}", "bold")
        say(f"{paper.day}  {abs_url(paper.id)}", "dim")
    if answer.written:
        say("\nWritten by a language model from the abstracts. Check the papers.", "dim")
