"""Seven ways to find six topics in news stories.

    python examples/reuters_comparison.py reuters600.jsonl.gz

The file has one JSON object a line, with the keys "title", "text" and "category".
"""

import sys

from sklearn.cluster import KMeans

import agglo

K = 6


def main(path: str) -> None:
    stories = agglo.read(path)
    words = {"text": ["title", "text"], "tfidf": {"max_df": 0.5}}
    results = {
        linkage: agglo.cluster(stories, linkage=linkage, **words).cut(K)
        for linkage in ("single", "complete", "average", "group-average")
    }
    results["bisecting"] = agglo.divide(stories, K, **words).cut(K)
    results["Buckshot"] = agglo.buckshot(stories, K, **words)
    tfidf = results["average"].origin.words
    labels = KMeans(K, n_init=10, random_state=0).fit_predict(tfidf)
    # Rows that are only their label cluster into just those labels, ready to be scored.
    results["k-means, best of ten"] = agglo.cluster(labels).cut(K)

    print("| Method | Purity | NMI | Rand | Sizes |\n|---|---|---|---|---|")
    for name, clusters in results.items():
        score, sizes = (
            agglo.score(clusters, stories["category"]),
            ", ".join(map(str, clusters.sizes)),
        )
        print(f"| {name} | {score.purity:.3f} | {score.nmi:.3f} | {score.rand:.3f} | {sizes} |")
    complete = results["complete"]
    tied = int((complete.tree.heights > 1 - 1e-9).sum())
    print(f"\nComplete linkage's last {tied} merges are at similarity zero.")
    print(agglo.ties(complete).verdict)


if __name__ == "__main__":
    main(sys.argv[1])
