"""What a training run leaves on disk: its settings, its checkpoints and its model."""
