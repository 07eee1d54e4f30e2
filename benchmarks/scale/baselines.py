"""What the product is measured against."""

import smtplib
import sqlite3
import statistics
import time
from email.message import EmailMessage

import jinja2
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

_HTML = jinja2.Template(
    """<table width="100%" style="font-family:Arial,sans-serif;max-width:640px">
{% for p in papers %}<tr><td style="padding:16px 0;border-top:1px solid #ddd">
<p style="margin:0;color:#666;font-size:12px">{{ p.date }} · {{ p.categories }}</p>
<a href="https://arxiv.org/abs/{{ p.id }}" style="font-size:17px;color:#111">{{ p.title }}</a>
<p style="font-size:14px;line-height:21px">{{ p.abstract[:560] }}</p>
<p style="font-size:13px;color:#666">{{ p.authors[:3] | join(", ") }}</p>
<a href="https://arxiv.org/pdf/{{ p.id }}" style="font-size:13px;color:#0f766e">PDF</a>
</td></tr>{% endfor %}</table>""",
    autoescape=True,
)
_TEXT = jinja2.Template(
    "{% for p in papers %}{{ p.title }}\n{{ p.abstract[:560] }}\n"
    "https://arxiv.org/abs/{{ p.id }}\n\n{% endfor %}"
)


def plain_loop(port, digests):
    """Mails a second from Jinja, EmailMessage and smtplib, given the papers, recording nothing."""
    start = time.perf_counter()
    with smtplib.SMTP("127.0.0.1", port) as smtp:
        for number, papers in enumerate(digests):
            mail = EmailMessage()
            mail["From"], mail["To"] = "papers@example.org", f"reader{number}@example.org"
            mail["Subject"] = f"{len(papers)} new papers"
            mail.set_content(_TEXT.render(papers=papers))
            mail.add_alternative(_HTML.render(papers=papers), subtype="html")
            smtp.send_message(mail)
    return len(digests) / (time.perf_counter() - start)


def wire_limit(port, count=5000):
    """Mails a second from smtplib, of one ready 44 KB mail."""
    mail = b"Subject: ready\r\n\r\n" + (b"x" * 76 + b"\r\n") * (44_000 // 78)
    start = time.perf_counter()
    with smtplib.SMTP("127.0.0.1", port) as smtp:
        for _ in range(count):
            smtp.sendmail("papers@example.org", "reader@example.org", mail)
    return count / (time.perf_counter() - start)


def fts5_insert(path, rows):
    """Seconds to insert rows that are parsed already."""
    values = [
        (r["id"], r["title"], r["abstract"], ", ".join(r["authors"]), r["categories"], r["date"])
        for r in rows
    ]
    path.unlink(missing_ok=True)
    start = time.perf_counter()
    db = sqlite3.connect(path)
    columns = "id, title, abstract, authors, categories, date"
    db.execute(f"CREATE VIRTUAL TABLE papers USING fts5({columns}, tokenize='porter unicode61')")
    with db:
        db.executemany("INSERT INTO papers VALUES (?, ?, ?, ?, ?, ?)", values)
    db.close()
    return time.perf_counter() - start


class Svm:
    """With arxiv-sanity-lite's parameters. The TF-IDF matrix is built once, and is not timed."""

    def __init__(self, rows):
        vectorizer = TfidfVectorizer(
            stop_words="english", ngram_range=(1, 2), max_features=20_000, min_df=5, max_df=0.1,
            sublinear_tf=True, dtype=np.float32,
        )  # fmt: skip
        self._matrix = vectorizer.fit_transform(f"{r['title']} {r['abstract']}" for r in rows)
        self._titles = [row["title"].lower() for row in rows]

    def seconds_per_topic(self, names):
        """The median, to fit and apply one. A topic's examples have its name in their title."""
        seconds = []
        for name in names:
            labels = np.zeros(len(self._titles))
            labels[[n for n, title in enumerate(self._titles) if name.lower() in title][:5]] = 1
            if labels.any():
                start = time.perf_counter()
                svm = LinearSVC(class_weight="balanced", max_iter=10_000, tol=1e-6, C=0.01)
                svm.fit(self._matrix, labels).decision_function(self._matrix)
                seconds.append(time.perf_counter() - start)
        return statistics.median(seconds)
