"""Cluster the test questions, and score the clusters against the labels that were not shown."""

import textcat_cli
from benchmarks.labels import banking77


def main() -> None:
    parser = banking77.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    asked = parser.parse_args()
    print("| Seed | Asked for | Clusters | NMI |\n|---|---|---|---|")
    for seed, clusters in [*((seed, 77) for seed in range(asked.seeds)), (0, None)]:
        found = textcat_cli.cluster(
            asked.folder / "test.csv",
            overrides=[f"seed={seed}"],
            clusters=clusters,
            encoder=asked.encoder,
            jobs=asked.jobs,
        )
        print(f"| {seed} | {clusters or '-'} | {len(found.clusters)} | {found.nmi:.3f} |")


if __name__ == "__main__":
    main()
