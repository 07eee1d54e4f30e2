"""A small library of model-written papers."""

from datetime import UTC, date, datetime

from notifier.papers.paper import Paper
from notifier.store import papers
from notifier.topics.library import Library
from notifier.topics.spec import TopicSpec

NOW = datetime(2026, 7, 22, 9, tzinfo=UTC)  # a Wednesday
TOPIC = TopicSpec("Speculative Decoding", include=("speculative decoding",))

PHONE, TREE, ENERGY, MOE = "2607.00001", "2607.00002", "2606.00003", "2607.00004"
FUTURE, BATTERY = "2607.00005", "2607.00006"


def paper(paper_id, day, title, abstract, category="cs.CL"):
    return Paper(paper_id, title, abstract, ("Ada Example",), (category,), date(2026, *day))


PAPERS = [
    paper(
        PHONE,
        (7, 21),
        "Speculative Decoding on a Smartphone",
        "Speculative decoding is a way to verify several drafted tokens at once. We propose a "
        r"drafter for handsets. Moreover, we cut battery drain by $28\%$ on a \textbf{smartphone}.",
    ),
    paper(
        TREE,
        (7, 14),
        "Draft Trees for Speculative Decoding",
        "Chains waste work. We present speculative decoding with wide draft trees. They raise the "
        "acceptance rate.",
    ),
    paper(
        ENERGY,
        (6, 10),
        "The Energy Bill of Speculative Decoding",
        "Data centres are hungry. We study the battery drain and carbon of speculative decoding.",
    ),
    paper(
        MOE,
        (7, 2),
        "Speculative Decoding for Sparse Models",
        "We show that speculative decoding suits a mixture of experts.",
    ),
    paper(FUTURE, (7, 30), "Speculative Decoding Again", "We propose watermarked draft trees."),
    paper(
        BATTERY,
        (7, 21),
        "Battery Drain in Smartphones",
        "We measure battery drain in a smartphone with lithium anodes.",
        "physics.chem-ph",
    ),
    paper("2607.00007", (7, 1), "Routing", "A mixture of experts (MoE) routes.", "math.OC"),
    *(
        paper(f"2606.1{n:04}", (6, 1), f"Knots of genus {n}", f"We classify knots{n}.", "math.GT")
        for n in range(200)
    ),
]


def stocked(settings):
    library = Library(settings)
    papers.upsert(library.db, PAPERS)
    return library
