"""Encodes pictures and texts with SigLIP in transformers, on one core, for `benchmarks.seeing`.

python siglip_peer.py MODEL REVISION OUT.npz < {"pictures": [FILE, ...], "texts": [TEXT, ...]}

It needs nothing of picdex. The processor's seconds are those of the pictures, decoding included and loading not.
"""

import json
import sys
import time

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

BATCH = 8


def main() -> None:
    name, revision, out = sys.argv[1:]
    asked = json.load(sys.stdin)
    torch.set_num_threads(1)
    model, processor = (kind.from_pretrained(name, revision=revision) for kind in (AutoModel, AutoProcessor))
    with torch.inference_mode():
        texts = model.text_model(**processor(text=asked["texts"], padding="max_length", return_tensors="pt"))
        start, pictures = time.process_time(), []
        for first in range(0, len(asked["pictures"]), BATCH):
            batch = [Image.open(path).convert("RGB") for path in asked["pictures"][first : first + BATCH]]
            pictures.append(model.vision_model(**processor(images=batch, return_tensors="pt")).pooler_output)
    np.savez(out, pictures=torch.cat(pictures), texts=texts.pooler_output, seconds=time.process_time() - start)


if __name__ == "__main__":
    main()
