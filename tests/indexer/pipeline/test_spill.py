import random

import pytest

from indexer.runtime import spill
from indexer.runtime.scratch import Scratch
from indexer.runtime.spill import Spill, SpillWriter, Stream, bucket_of

PAIRS = Stream("pairs", tuple[str, bytes])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("root", ["local", "memory://spill"])
def test_every_item_comes_back_once_and_equal_keys_meet(seed, root, tmp_path, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(spill, "RUN_BYTES", chance.randint(5_000, 50_000))
    scratch = Scratch(str(tmp_path) if root == "local" else root)
    written, total = [], Spill()
    for task in range(chance.randint(1, 4)):
        writer = SpillWriter(scratch, f"task-{task}")
        for _ in range(chance.randint(0, 600)):
            written.append((f"key{chance.randint(0, 300)}", chance.randbytes(chance.randint(0, 90))))
            writer.add(bucket_of(written[-1][0]), written[-1])
        total += writer.finish()

    parts = [list(PAIRS.read(scratch, partition)) for partition in total.partitions()]
    scratch.remove()

    assert len(total) == len(written)
    assert sorted(item for part in parts for item in part) == sorted(written)
    assert sum(len({key for key, _ in part}) for part in parts) == len({key for key, _ in written})


def test_a_partition_reads_only_the_files_that_reach_into_it(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "PARTITION_ITEMS", 10)
    scratch, total = Scratch(str(tmp_path)), Spill()
    for task in range(20):
        writer = SpillWriter(scratch, f"task-{task}")
        for bucket in range(10 * task, 10 * task + 10):
            writer.add(bucket, (str(bucket), b""))
        total += writer.finish()

    assert [len(partition.runs) for partition in total.partitions()] == [1] * 20
    assert [key for part in total.partitions() for key, _ in PAIRS.read(scratch, part)] == list(map(str, range(200)))
