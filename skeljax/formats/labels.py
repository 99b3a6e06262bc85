"""The labels of a data set in one array: what their file or key is called, and how they are written."""

import re

import numpy as np

from skeljax.errors import SkeljaxError
from skeljax.names import SPLITS

LABEL_SUFFIXES = (".npy", ".pkl", ".txt", ".csv")
_LABEL_WORDS = ("label", "labels", "y", "Y", "targets")
_DATA_WORD = re.compile(
    r"(?<![a-z])(x|data|sequences?|features|keypoints|poses|skeletons|joints|landmarks|clips|samples)(?![a-z])", re.I
)


def label_names(name: str) -> list[str]:
    """What the labels of the array `name` may be called, the likeliest first. Neither has a suffix.

    >>> "y_train" in label_names("X_train"), "val_label" in label_names("val_data_joint")
    (True, True)
    >>> label_names("take_07")
    ['take_07_labels']
    """
    names = [f"{name}_labels"]
    if data := _DATA_WORD.search(name):
        head, tail = name[: data.start()], name[data.end() :]
        names += [head + word + tail for word in _LABEL_WORDS]
        if not re.search(r"\d(?![dD])", tail) and not split_named(tail):  # `pose_01` is one clip of many
            names += [head + word for word in _LABEL_WORDS]
    if not re.search(r"\d(?![dD])", name):
        names += [f"{name}_label", f"labels_{name}"] + ["labels"] * (not split_named(name))
    return list(dict.fromkeys(names))


def split_named(name: str) -> str:
    """The side of a split that an array's name states, or nothing.

    >>> split_named("X_val"), split_named("values")
    ('validation', '')
    """
    return next((SPLITS[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLITS), "")


def label_texts(labels: np.ndarray, clips: int) -> list[str]:
    """A text for each of the `clips`, from texts, numbers or one-hot rows. -1 and NaN are no label.

    >>> label_texts(np.array([[0, 1], [1, 0]]), 2), label_texts(np.array([2.0, -1]), 2)
    (['1', '0'], ['2', ''])
    """
    if labels.ndim == 2 and labels.shape[1] > 1 and (len(labels) > 1 or clips == 1):
        if labels.dtype.kind not in "fiub" or (labels.sum(1) != labels.max(1)).any() or labels.max() > 1:
            raise SkeljaxError(f"the labels have the shape {labels.shape}; give one for each clip, or one-hot rows")
        labels = np.where(labels.any(1), labels.argmax(1), -1)
    return ["" if text in ("-1", "nan") else text for text in texts(labels)]


def texts(values: np.ndarray) -> list[str]:
    """Each value as text, and a whole number without `.0`.

    >>> texts(np.array([b"wave "])), texts(np.array([[3.0]]))
    (['wave'], ['3'])
    """
    items = values.ravel().tolist()
    if values.dtype.kind == "f":
        return [str(item).removesuffix(".0") for item in items]
    return [(item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip() for item in items]
