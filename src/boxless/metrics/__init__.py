"""These measures turn tables of predictions, labels and proposals into figures."""
