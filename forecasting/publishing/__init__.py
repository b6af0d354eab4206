"""The versioned store of publications, and the files in each."""
