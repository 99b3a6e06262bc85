"""Counting repetitions with no training: a repetition is a loop in the path of the pose that is like its neighbours."""
