"""Action recognition from 3D skeletons."""
