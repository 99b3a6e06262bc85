"""Tables with a frame, a body or a joint in each row."""
