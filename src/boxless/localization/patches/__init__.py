"""The method patches: classes located on frozen patch features, by their labels and their names."""
