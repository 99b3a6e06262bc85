"""Finding timed actions in long recordings and live streams. The network is handed in, so none of this needs JAX."""
