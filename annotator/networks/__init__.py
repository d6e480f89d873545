"""Pretrained models: finding their files, and running their weights on onnxruntime. It imports no other stage."""
