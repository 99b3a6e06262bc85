"""From folders, zips, manifests and stores to a data set."""
