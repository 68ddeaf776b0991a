"""What is learned on the source: a segmenter, class relations and the parameters of the score."""
