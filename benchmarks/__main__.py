"""Runs all benchmarks but `seeing`. It takes about 45 minutes on two cores, and needs the machine to itself."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import argument_parser

# BERTopic compiles a minute's worth of kernels at its first use, so it is scored before it is timed.
QUALITY = ("bertopic_peer", "keywords", "directories", "refit_stability", "withheld_tags")
SPEED = ("max_cut", "extraction", "sources", "large_views")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--server", required=True, help="an OpenSearch for scratch indices, as http://127.0.0.1:9200")
    arguments = parser.parse_args()
    data, store = ("--data", arguments.data), f"opensearch+{arguments.server}/picdex-benchmark"
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            *((name, *data) for name in QUALITY + SPEED),
            ("whole_runs", *data, "--folder", folder, "--server", store),
            ("search_speed", "--store", Path(folder, "1000000")),
            ("search_speed", "--store", store),
            ("load", "--store", Path(folder, "100000"), "--store", store),
            ("personal_views", *data, "--folder", folder),
            ("personal_views", *data, "--folder", folder, "--server", f"{store}-views"),
            ("bulk", *data),
            ("enrich", *data, "--server", arguments.server),
        ]
        failed = []
        for name, *options in runs:
            print(f"\n## {name}", flush=True)
            if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *map(str, options)]).returncode:
                failed.append(name)
    if failed:
        raise SystemExit(f"failed: {', '.join(map(str, failed))}")


if __name__ == "__main__":
    main()
