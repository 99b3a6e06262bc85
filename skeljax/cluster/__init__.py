"""Training in several processes: how they find each other, and stop together. A single process needs none of it."""
