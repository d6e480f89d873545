"""Text to keywords: the word model, K-means, the cluster graph and its MAX-CUT."""
