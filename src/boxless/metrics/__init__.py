"""The measures that turn tables of predictions, labels and proposals into figures."""
