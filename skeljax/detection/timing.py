"""The detector's clock, which its network, its training and its streams share. A moment is a tenth of a second."""

HOP = 0.1  # seconds from one moment to the next
FRAME_RATE = 2 / HOP  # the network reads two frames for each moment
AHEAD = 11  # moments that the network sees after the one that it judges
DILATIONS = (1, 2, 4, 8, 4, 1)  # of its convolutions
SIZE_MOMENTS = 8  # over which a body's size is averaged
CONTEXT = 2 * sum(DILATIONS) + SIZE_MOMENTS - 1  # earlier moments on which an output depends
FARTHEST = 2.5  # seconds: an action's start or end is not placed from further away
