"""The paper's features and its two networks as one `Network`, which is what a run holds."""

from typing import Any

from flax import nnx
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from skeljax.data.packing import ClipArrays
from skeljax.models.network import Network, Output
from skeljax.models.paper.networks import CNN_RNN_1, CNN_RNN_2
from skeljax.preprocess.paper import PAPER_FRAMES, paper_features
from skeljax.preprocess.tree import tree_walk
from skeljax.skeleton import Layout

_DRAWN_FROM = 8  # how many frames of each part of a clip are gathered, for `random_frames` to draw one
_SHARED = ("units", "dropout", "precision", "plain")  # the settings that both networks have


class PaperNetwork(Network):
    """The whole method: `extractor` reduces the main actor's features to a few values, and `classifier` labels those.

    Args:
        layout: The joints of its clips.
        classes: How many logits it gives.
        frames: How many frames of a clip it sees.
        centre: Whether to subtract the spine's first position.
        random_frames: Whether training draws a frame from each part of a clip, and not the first of each.
        rngs: Decides the initial weights.
        **settings: The other arguments of `CNN_RNN_1`. `CNN_RNN_2` gets those that it has too.
    """

    def __init__(
        self,
        layout: Layout,
        classes: int,
        *,
        frames: int = PAPER_FRAMES,
        centre: bool = False,
        random_frames: bool = False,
        rngs: nnx.Rngs,
        **settings: Any,
    ) -> None:
        self.layout, self.centre, self.random_frames, self.samples = layout, centre, random_frames, frames
        self.frames = _DRAWN_FROM * frames if random_frames else frames  # any multiple holds the same even frames
        self.bodies = 1
        self.extractor = CNN_RNN_1(classes, frames=frames, walk_length=len(tree_walk(layout)), **settings, rngs=rngs)
        self.classifier = CNN_RNN_2(classes, **{name: settings[name] for name in settings.keys() & _SHARED}, rngs=rngs)

    def preprocess(self, clip: ClipArrays, key: PRNGKeyArray | None = None) -> Float[Array, "frames columns"]:
        """`paper_features` of the main actor."""
        actor, key = clip.joints[:, 0], key if self.random_frames else None
        return paper_features(actor, clip.length, layout=self.layout, count=self.samples, centre=self.centre, key=key)

    def __call__(self, inputs: Float[ArrayLike, "batch frames columns"], key: PRNGKeyArray | None = None) -> Output:
        """The classifier's logits and the extractor's embedding. A key switches on the classifier's dropout alone."""
        embedding = self.extractor(inputs).embedding
        return Output(self.classifier(embedding[:, None], key), embedding)
