import random

import pytest

from indexer.pipeline import spill
from indexer.pipeline.scratch import Scratch
from indexer.pipeline.spill import Spill, SpillWriter, Stream, bucket_of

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
