"""The prior that known AP positions give a radio map, and the positions of unlabelled scans."""
