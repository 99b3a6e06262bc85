"""The commands: flags and printing only."""
