"""From the frames of a video or a camera to skeletons."""
