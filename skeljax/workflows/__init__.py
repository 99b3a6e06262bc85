"""The steps in order: what the commands and users' scripts call."""
