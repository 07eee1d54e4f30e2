"""The methods that other paper-alert tools use, each giving a score for every paper."""

import re
from collections.abc import Sequence

import numpy as np
import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from sklearn.svm import LinearSVC

from notifier.topics.index import Doc


class Peers:
    def __init__(self, docs: Sequence[Doc]) -> None:
        self._stemmer = Stemmer.Stemmer("english")
        texts = [f"{doc.title}. {doc.abstract}" for doc in docs]
        self._plain = [_plain(text) for text in texts]
        counter = CountVectorizer(analyzer=self._stems)
        self._counts = counter.fit_transform(texts).tocsc()
        self._columns = counter.vocabulary_
        self._lengths = np.asarray(self._counts.sum(axis=1)).ravel()
        self._tfidf = TfidfVectorizer(
            stop_words="english",
            ngram_range=(1, 2),
            max_features=20_000,
            sublinear_tf=True,
            min_df=5,
            max_df=0.1,
        ).fit_transform(texts)

    def _stems(self, text: str) -> list[str]:
        kept = [word for word in _plain(text).split() if word not in ENGLISH_STOP_WORDS]
        return self._stemmer.stemWords(kept)

    def _counts_of(self, name: str) -> np.ndarray:
        columns = [self._columns[s] for s in set(self._stems(name)) if s in self._columns]
        return self._counts[:, columns].toarray()

    def exact_phrase(self, name: str) -> np.ndarray:
        phrase = _plain(name)
        return np.array([phrase in text for text in self._plain], float)

    def all_words(self, name: str) -> np.ndarray:
        return self._counts_of(name).all(axis=1).astype(float)

    def bm25(self, name: str, k1: float = 1.2, b: float = 0.75) -> np.ndarray:
        counts = self._counts_of(name)
        papers = np.count_nonzero(counts, axis=0)
        rarity = np.log(1 + (len(counts) - papers + 0.5) / (papers + 0.5))
        half = k1 * (1 - b + b * self._lengths / self._lengths.mean())
        return (counts / (counts + half[:, None])) @ rarity

    def svm(self, positives: Sequence[int]) -> np.ndarray:
        """These papers against all the others, in the manner of arxiv-sanity-lite."""
        labels = np.zeros(len(self._plain))
        labels[positives] = 1
        svm = LinearSVC(class_weight="balanced", C=0.01, max_iter=10_000, random_state=0)
        return svm.fit(self._tfidf, labels).decision_function(self._tfidf)


def _plain(text: str) -> str:
    return f" {' '.join(re.findall(r'[a-z0-9]+', text.lower()))} "
