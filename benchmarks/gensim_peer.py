"""Times gensim's skip-gram. It reads its job as JSON, and prints the seconds that training took.

gensim has no build for our Python, so this file runs in another one and imports nothing of ours.
"""

import json
import sys
import time

from gensim.models import Word2Vec

if __name__ == "__main__":
    sentences, epochs, settings = json.load(sys.stdin)
    model = Word2Vec(sg=1, min_count=1, **settings)
    model.build_vocab(sentences)
    started = time.perf_counter()
    model.train(sentences, total_examples=len(sentences), epochs=epochs)
    print(time.perf_counter() - started)
