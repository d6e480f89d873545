"""Prints the seconds, and the processor's, that transformers needs to encode some records' captions.

python transformers_peer.py MODEL RECORDS.jsonl.gz

It needs nothing of picdex. Loading is not timed, and batches are sorted by length, as sentence-transformers does.
"""

import gzip
import json
import sys
import time

import torch
from transformers import AutoModel, AutoTokenizer

BATCH = 32


def main() -> None:
    name, records = sys.argv[1:]
    model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    with gzip.open(records) as lines:
        captions = sorted((json.loads(line)["caption"] for line in lines), key=len)
    start, processor = time.perf_counter(), time.process_time()
    with torch.inference_mode():
        for first in range(0, len(captions), BATCH):
            model(**tokenizer(captions[first : first + BATCH], padding=True, return_tensors="pt"))
    print(time.perf_counter() - start, time.process_time() - processor)


if __name__ == "__main__":
    main()
