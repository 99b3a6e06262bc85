"""MediaPipe 0.10.21's own pipeline, with OpenCV's decoder. `mediapipe_poses.py OUT VIDEO...` writes .npy files."""

import sys
from pathlib import Path

import cv2
import mediapipe
import numpy as np


def poses(video: str) -> np.ndarray:
    """(frames, 33, 4): x, y, z and visibility, and zeros for no one."""
    capture, frames = cv2.VideoCapture(video), []
    with mediapipe.solutions.pose.Pose() as pipeline:
        while (picture := capture.read()[1]) is not None:
            found = pipeline.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).pose_landmarks
            frames.append([(j.x, j.y, j.z, j.visibility) for j in found.landmark] if found else np.zeros((33, 4)))
    return np.array(frames)


if __name__ == "__main__":
    for video in sys.argv[2:]:
        np.save(Path(sys.argv[1], Path(video).stem), poses(video))
