"""From timed frames of bodies to a clip: following people, mending gaps, and casting the actors."""
