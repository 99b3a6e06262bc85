"""A `Clip` that a program made has not been through cleaning, so its unsure joints may still be anywhere."""

import dataclasses

import numpy as np

from skeljax.cleaning.mending import interpolate, longest_step, mend
from skeljax.skeleton import Clip

ASTRAY = 0.06  # of a pose's extent: a joint that was filled in lies nearer than this to where mending puts it


def mend_unsure(clip: Clip) -> Clip:
    """The clip with the joints below its layout's `min_confidence` mended. A mended one stays as it is."""
    unsure = (clip.confidence < clip.layout.min_confidence) & clip.present[..., None]
    if not unsure.any():
        return clip
    joints, confidence = np.array(clip.joints, np.float32), np.where(unsure, np.float32(0), clip.confidence)
    for body in np.flatnonzero(unsure.any((0, 2)) & confidence.any((0, 2))):
        there, seen = np.flatnonzero(clip.present[:, body]), np.flatnonzero(confidence[:, body].any(1))
        poses = np.where(unsure[seen, body, :, None], np.float32(np.nan), joints[seen, body])
        mended = mend(seen / clip.fps, poses, clip.layout, longest_step(clip.fps))
        joints[there, body] = interpolate(seen / clip.fps, mended, there / clip.fps)
    is_astray = np.abs(joints - clip.joints).max() > ASTRAY * np.ptp(joints, axis=2).max()
    if is_astray or clip.confidence[unsure].any():
        return dataclasses.replace(clip, joints=joints, confidence=confidence)
    return clip
